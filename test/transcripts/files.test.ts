// Which files change, and how they are replaced.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cleanTranscripts } from "../../src/harness/conversations.js";
import { createHome, jsonLines, MARKER, read } from "./support.js";

const NOTHING = { cleaned: [], kept: [], left: [] };
const STILL_OPEN = "another process still has it open";
/** Above any that a system hands out. */
const DEAD_PID = 2 ** 30;

function claude() {
  const home = createHome("claude");
  const record = jsonLines({ text: home.value });
  return { ...home, record, file: home.write(`.claude/projects/demo/${home.id}.jsonl`, record) };
}

test("a conversation's files are cleaned, and another's are not", async () => {
  const { id, record, file, write, clean } = claude();
  const subagent = write(`.claude/projects/demo/${id}/subagents/agent-a.jsonl`, record);
  const other = write(`.claude/projects/demo/${randomUUID()}.jsonl`, record);
  expect(await clean()).toEqual({ ...NOTHING, cleaned: [file, subagent] });
  expect(read(other)).toBe(record);
});

test("the harness's own variable moves its folder", async () => {
  const { sandbox, id, record, write, clean } = claude();
  const moved = write(`elsewhere/projects/demo/${id}.jsonl`, record);
  await clean({ env: { ...sandbox.env, CLAUDE_CONFIG_DIR: join(sandbox.home, "elsewhere") } });
  expect(read(moved)).toBe(jsonLines({ text: MARKER }));
});

test.each(["claude", "codex", "gemini", "copilot", "opencode", "constructor"])(
  "no id of %s names a path or a pattern",
  async (harness) => {
    const { write, record, clean } = claude();
    for (const folder of [
      ".gemini/tmp/demo/chats",
      ".copilot/session-state",
      ".local/share/opencode/tool-output",
    ])
      write(`${folder}/other/events.jsonl`, record);
    write("notes.jsonl", record);
    const ids = [
      "",
      ".",
      "..",
      "*",
      "../../../notes",
      "../../../..",
      "ses_/../..",
      "a\0b",
      "(",
      "$&",
    ];
    expect(await clean({ harness, ids, since: Date.now() + 60_000 })).toEqual(NOTHING);
  },
);

test("a link does not lead the cleaning to the file where a value belongs", async () => {
  const { sandbox, id, record, file, write, clean } = claude();
  sandbox.write(".env", record);
  const output = write(`.claude/projects/demo/${id}/tool-results/a.txt`, "");
  for (const link of [file, output]) {
    fs.rmSync(link);
    fs.symlinkSync(sandbox.path(".env"), link);
  }
  expect(await clean()).toEqual({
    ...NOTHING,
    left: [[file, "it is a link to another kind of file"]],
  });
  expect(sandbox.read(".env")).toBe(record);
});

test("a transcript that was moved and linked to is cleaned where it is", async () => {
  const { record, file, write, clean } = claude();
  const moved = write(`disk/${basename(file)}`, record);
  fs.rmSync(file);
  fs.symlinkSync(moved, file);
  await clean();
  expect(read(moved)).toBe(jsonLines({ text: MARKER }));
  expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
});

test("a file keeps its mode and time, and what a killed run staged is removed", async () => {
  const { file, write, clean } = claude();
  write(`.claude/projects/demo/.warden-${DEAD_PID}-abc.tmp`, "{}");
  fs.chmodSync(file, 0o640);
  fs.utimesSync(file, 1_700_000_000, 1_700_000_000.5);
  expect((await clean()).cleaned).toEqual([file]);
  expect(fs.statSync(file)).toMatchObject({ mode: 0o100640, mtimeMs: 1_700_000_000_500 });
  expect(fs.readdirSync(dirname(file))).toEqual([basename(file)]);
});

test("a kill in the middle of cleaning loses no turn, and the next run finishes the job", async () => {
  const { sandbox, id, value, file, clean } = claude();
  const turns = (shown: string) =>
    jsonLines(...Array.from({ length: 30_000 }, (_, turn) => ({ turn, text: shown })));
  fs.writeFileSync(file, turns(value));
  const script = `
    import { RequestMasker } from "./src/mask/request/request-masker.js";
    import { Secret } from "./src/model/secret.js";
    import { cleanTranscripts } from "./src/harness/conversations.js";
    const masker = new RequestMasker();
    masker.learn([{ name: "API_KEY", secret: new Secret(process.env.API_KEY) }]);
    await cleanTranscripts({ harness: "claude", ids: ["${id}"], env: process.env, cwd: ".", since: 0 }, masker);`;
  const cleaner = execa(process.execPath, ["--import", "tsx", "--input-type=module"], {
    input: script,
    env: { ...sandbox.env, API_KEY: value },
    extendEnv: false,
    reject: false,
  });
  const watcher = fs.watch(dirname(file), () => cleaner.kill("SIGKILL"));
  onTestFinished(() => watcher.close());
  expect((await cleaner).signal).toBe("SIGKILL");
  expect(fs.readdirSync(dirname(file))).toHaveLength(2);
  expect(read(file) === turns(value)).toBe(true);

  await clean();
  expect(read(file) === turns(MARKER)).toBe(true);
  expect(fs.readdirSync(dirname(file))).toEqual([basename(file)]);
});

test("a shared history loses only known values, and only if the session may have written it", async () => {
  const { value, write, clean } = claude();
  const history = (shown: string) =>
    jsonLines({ display: shown }, { display: "DB_PASSWORD=marmalade" });
  const file = write(".claude/history.jsonl", history(value));
  await clean({ since: Date.now() + 60_000 });
  expect(read(file)).toBe(history(value));
  await clean();
  expect(read(file)).toBe(history(MARKER));
});

test("a copy for a rewind stays, and is named only if it holds a value", async () => {
  const { id, value, write, clean } = claude();
  const copy = write(`.claude/file-history/${id}/a@v1`, `KEY=${value}\n`);
  write(`.claude/file-history/${id}/b@v1`, "PORT=3000\n");
  expect((await clean()).kept).toEqual([copy]);
  expect(read(copy)).toBe(`KEY=${value}\n`);
});

test.each([false, true])("so does a git snapshot (packed: %s)", async (isPacked) => {
  const { sandbox, value, write, clean } = createHome("gemini");
  const [holding] = await Promise.all(
    [value, "nothing"].map(async (text, at) => {
      write(`.gemini/history/${at}/a.txt`, "one\n".repeat(100));
      const cwd = dirname(write(`.gemini/history/${at}/b.txt`, "one\n".repeat(100) + text));
      const commit =
        "git init && git add . && git -c user.name=a -c user.email=a@example.com commit -m a";
      await sandbox.run("sh", ["-c", commit + (isPacked ? " && git gc" : "")], { cwd });
      return join(cwd, ".git");
    }),
  );
  expect(await clean()).toEqual({ ...NOTHING, kept: [holding] });
});

test("a live conversation is left, until its process has gone", async () => {
  const { id, record, file, write, clean } = claude();
  const sign = write(`.claude/sessions/${process.pid}.json`, JSON.stringify({ sessionId: id }));
  expect(await clean()).toEqual({ ...NOTHING, left: [[file, STILL_OPEN]] });
  expect(read(file)).toBe(record);
  fs.renameSync(sign, join(dirname(sign), `${DEAD_PID}.json`));
  write(`.claude/sessions/${process.pid}.json`, JSON.stringify({ sessionId: randomUUID() }));
  expect((await clean()).cleaned).toEqual([file]);
});

test.each([
  ["a", 1],
  ["r", 0],
])("a file that is open with mode %s", async (mode, left) => {
  const { file, clean } = claude();
  const fd = fs.openSync(file, mode);
  onTestFinished(() => fs.closeSync(fd));
  expect((await clean()).left).toHaveLength(left);
  expect(fs.readdirSync(dirname(file))).toEqual([basename(file)]);
});

test("a turn that is appended during the cleaning is not lost", async () => {
  const { sandbox, id, file, record } = claude();
  let hasAppended = false;
  const hitsIn = () => {
    if (!hasAppended) fs.appendFileSync(file, "{}\n");
    hasAppended = true;
    return [{ start: 3, end: 4, name: "A" }];
  };
  const conversations = {
    harness: "claude",
    ids: [id],
    env: sandbox.env,
    cwd: sandbox.project,
    since: 0,
  };
  const { left } = await cleanTranscripts(conversations, { hitsIn, knownHitsIn: () => [] });
  expect(left).toEqual([[file, "it changed while it was cleaned"]]);
  expect(read(file)).toBe(`${record}{}\n`);
});

test("a fork's parent belongs to it, and a file that cannot be read stops no other", async () => {
  const { id, value, write, clean } = createHome("codex");
  const parent = randomUUID();
  const grandparent = randomUUID();
  const rollout = (own: string, from: string, ending = "") =>
    write(
      `.codex/sessions/2027/01/02/rollout-2027-01-02T09-30-00-${own}.jsonl${ending}`,
      jsonLines({ payload: { forked_from_id: from } }, { text: value }),
    );
  rollout(id, parent);
  rollout(parent, grandparent);
  const compressed = rollout(grandparent, id, ".zst");
  const { cleaned, left } = await clean();
  expect(cleaned).toEqual([expect.stringContaining(id), expect.stringContaining(parent)]);
  expect(left).toEqual([[compressed, "it is compressed"]]);
});
