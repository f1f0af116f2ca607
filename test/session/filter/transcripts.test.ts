import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findFolders } from "../../../src/os/folders.js";
import { uncleanFolder } from "../../../src/transcripts/unclean.js";
import { freePort } from "../../support/dev-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { filteredSession } from "../support.js";

/** A session whose stand-in for Claude Code has taken a prompt, and keeps a transcript. */
async function conversation(env = {}) {
  const box = createSandbox({
    lanes: [{ id: "api", path: "shop/api", env: { API_KEY: "value" } }],
  });
  const stored = madeUp();
  const id = randomUUID();
  await box.put("api", stored);
  const file = join(box.home, `.claude/projects/shop/${id}.jsonl`);
  mkdirSync(dirname(file), { recursive: true });
  const prompt = JSON.stringify({
    hook_event_name: "UserPromptSubmit",
    session_id: id,
    prompt: "go",
  });
  const session = await filteredSession(box, { env });
  await session.inside("warden hook claude", prompt);
  return {
    box,
    stored,
    id,
    session,
    prompt,
    record: (content: string) =>
      appendFileSync(file, `${JSON.stringify({ message: { role: "user", content } })}\n`),
    transcript: () =>
      readFileSync(file, "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line).message.content),
    lists: () =>
      readdirSync(uncleanFolder(findFolders(box.env))).map((name) =>
        join(uncleanFolder(findFolders(box.env)), name),
      ),
    kill: () => (session.parent.kill("SIGKILL"), session.end()),
  };
}

test("at its end a session cleans the transcript, marks no taint, and prints two lines", async () => {
  const { box, stored, id, session, record, transcript, lists } = await conversation();
  record(`key ${stored}`);
  const seen = await session.seen(`key ${stored}`);
  const lines = (await session.end()).stderr
    .trimEnd()
    .split("\n")
    .filter((line) => !/first session|^ /.test(line));
  expect(transcript()).toEqual([seen]);
  expect(lines).toEqual([
    "warden: masked in 1 model request: API_KEY (1)",
    `warden: to resume: warden session -- claude --resume ${id}`,
  ]);
  expect(lists()).toEqual([]);
  expect((await box.person(["taint"])).exitCode).toBe(0);
});

test("after a kill the next session cleans before its harness starts, also what only the dead one knew", async () => {
  const inherited = `${madeUp()}"\\x`;
  const gone = madeUp();
  const { box, stored, session, record, transcript, lists, kill } = await conversation({
    SHOP_TOKEN: inherited,
  });
  box.write(".env", `OLD_KEY=${gone}\n`);
  await session.seen(gone);
  box.write(".env", "");
  // The kill came before a request could hold the others.
  for (const value of [gone, stored, inherited]) record(`saw ${value}`);
  await kill();
  const list = readFileSync(lists()[0], "utf8");
  expect([gone, stored, inherited].filter((value) => list.includes(value.slice(5, 13)))).toEqual(
    [],
  );

  const next = await filteredSession(box);
  expect(transcript()).toEqual(
    ["OLD_KEY", "API_KEY", "SHOP_TOKEN"].map((name) => `saw [warden:masked ${name}]`),
  );
  expect(await next.seen(inherited)).toBe("[warden:masked SHOP_TOKEN]");
});

test("while a killed session's harness lives on, the next one still masks what only the dead one knew", async () => {
  const inherited = `${madeUp()}"x`;
  const { box, id, record, transcript, kill } = await conversation({ SHOP_TOKEN: inherited });
  record(inherited);
  await kill();
  box.write(`${box.home}/.claude/sessions/${process.pid}.json`, JSON.stringify({ sessionId: id }));
  const next = await filteredSession(box);
  expect(transcript()).toEqual([inherited]);
  expect(await next.seen(`saw ${inherited}`)).toBe("saw [warden:masked SHOP_TOKEN]");
});

test("until then a hook stops a prompt in that conversation, and no other", async () => {
  const { box, stored, id, prompt, record, kill } = await conversation();
  const answer = async (event: string) =>
    (await box.person(["hook", "claude"], { input: event })).stdout;
  record(stored);
  expect(await answer(prompt)).toBe("");
  await kill();
  const stop = {
    decision: "block",
    reason: expect.stringContaining(`warden session -- claude --resume ${id}`),
  };
  expect(JSON.parse(await answer(prompt))).toEqual(stop);
  expect(await answer(prompt.replace(id, randomUUID()))).toBe("");

  // Another project's session does not know this one's values.
  box.write("../other/catalog.yaml", "version: 1\nstore: local\nlanes: []\n");
  const other = await filteredSession({
    ...box,
    person: (args, options) => box.person(args, { ...options, cwd: box.path("../other") }),
  });
  expect(JSON.parse((await other.inside("warden hook claude", prompt)).stdout)).toEqual(stop);

  await (await filteredSession(box)).end();
  expect(await answer(prompt)).toBe("");
});

test("the first prompt tells the person of lanes that are not covered", async () => {
  const box = createSandbox({
    store: "openbao",
    lanes: [{ id: "api", path: "shop/api", env: { API_KEY: "value" } }],
  });
  const session = await filteredSession(box, {
    env: { VAULT_ADDR: `http://127.0.0.1:${await freePort()}`, VAULT_TOKEN: madeUp() },
  });
  const answer = async () =>
    (await session.inside("warden hook claude", '{"hook_event_name":"UserPromptSubmit"}')).stdout;
  expect(JSON.parse(await answer()).systemMessage).toContain("lane api: cannot reach the store");
  expect(await answer()).toBe("");
  expect((await session.end()).stderr).toContain("not read, so perhaps not masked: lane api");
});
