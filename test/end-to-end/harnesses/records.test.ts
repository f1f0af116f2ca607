import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { RequestMasker } from "../../../src/mask/request/request-masker.js";
import { Secret } from "../../../src/model/secret.js";
import { cleanTranscripts } from "../../../src/harness/conversations.js";
import { createProject, type Project } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel, type Step } from "./support/model.js";
import { enter, filesHolding, idsOf, type Recorder, RECORDERS } from "./support/records.js";
import { openTerminal } from "./support/terminal.js";

const PLAIN_WORD = "marmalade";

/** Cleans what ran with no session, and shows what a session has left. */
function clean({ program }: Recorder, project: Project, ids: string[]) {
  const masker = new RequestMasker();
  masker.learn([
    { name: "API_KEY", secret: new Secret(project.stored) },
    { name: "DB_PASSWORD", key: "DB_PASSWORD", secret: new Secret(PLAIN_WORD) },
  ]);
  // With no sqlite3 on the PATH, an older Node has to use OpenCode's own runtime.
  const env =
    program === "opencode" ? { ...project.env, PATH: project.path("../installed") } : project.env;
  return cleanTranscripts({ harness: program, ids, env, cwd: project.project, since: 0 }, masker);
}

async function expectCleaned(harness: Recorder, project: Project, id: string, values: string[]) {
  const { kept, left } = await clean(harness, project, [id]);
  expect(left).toEqual([]);
  // Git's objects are compressed.
  const uncompressed = kept.filter((path) => !path.includes("/snapshot/"));
  expect(filesHolding(project, values).sort()).toEqual(uncompressed.sort());
  expect((await clean(harness, project, [id])).cleaned).toEqual([]);
}

/** A repository whose app.conf holds a stored value, a password that is a plain word, and a private key. */
async function setUp(harness: Recorder) {
  const project = await createProject(harness.program);
  const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
  const pem = key.export({ type: "pkcs8", format: "pem" }).toString();
  const content = `PAYMENT_KEY=${project.stored}\nDB_PASSWORD=${PLAIN_WORD}\nPORT=3000\n${pem}`;
  const file = project.path("app.conf");
  project.write(file, content);
  project.write(".env", `DB_PASSWORD=${PLAIN_WORD}\n`);
  await project.run("git", ["init"]);
  // The first line of such a key is much the same in all.
  const values = [project.stored.slice(5), PLAIN_WORD, pem.split("\n")[2]];

  /** Runs one prompt, and returns the last request that carried it. */
  const say = async (
    prompt: string,
    { steps = [] as Step[], session = true, adapt = (args: string[]) => args },
  ) => {
    const model = await scriptedModel(harness.protocol, steps);
    const { args, env } = harness.prepare(project, model.address, prompt);
    const result = await project.start(adapt(args), { session, env, timeout: 120_000 });
    expect(result.all).toContain(FINAL_TEXT);
    const sizes = model.requests.map(({ body }) => body).sort((a, b) => b.length - a.length);
    return {
      longest: sizes[0],
      leaked: values.filter((value) => model.received().includes(value)),
    };
  };
  return { project, file, content, values, say };
}

describe.each(RECORDERS.map((each) => [each.program, each] as const))("%s", (_, harness) => {
  const { read, edit, shell } = harness.tools;

  test("after cleaning, only the named copies hold a value, and no resume or fork sends one", async () => {
    const { project, file, values, say } = await setUp(harness);
    const steps = [
      read(file),
      edit(file, "PORT=3000", "PORT=4000"),
      shell("cat app.conf; seq 60000; cat app.conf"),
      harness.subagent,
      shell("cat app.conf"),
      shell("cat app.conf; sleep 1"),
      shell("cat app.conf"),
    ];
    await say(`First, my key is ${project.stored}`, { steps });
    const [id] = idsOf(harness, project);

    expect((await clean(harness, project, [id])).cleaned, "what the session missed").toEqual([]);
    await expectCleaned(harness, project, id, values);

    const resume = (args: string[]) => harness.resume(args, id);
    const plain = await say("Second", { session: false, adapt: resume });
    const filtered = await say("Third", { adapt: resume });
    const { fork } = harness;
    const forked = fork
      ? [await say("Fourth", { session: false, adapt: (args) => fork(args, id) })]
      : [];
    for (const { longest, leaked } of [plain, filtered, ...forked]) {
      expect(leaked).toEqual([]);
      for (const part of [
        "First, my key is [warden:masked API_KEY]",
        "PAYMENT_KEY=[warden:masked",
        "PORT=4000",
        FINAL_TEXT,
        "Second",
      ])
        expect(longest.includes(part), part).toBe(true);
    }
  });

  /** Opens the full-screen interface with no session, and has the agent read and edit the file. */
  async function editInTerminal() {
    const scene = await setUp(harness);
    const { project, file } = scene;
    const model = await scriptedModel(harness.protocol, [
      read(file),
      edit(file, "PORT=3000", "PORT=4000"),
    ]);
    const { env } = harness.prepare(project, model.address, "");
    const flags = harness.fullScreen(project, env, model.address);
    const open = (adapt = (args: string[]) => args) =>
      openTerminal(project, project.command(adapt(flags), false), env);
    const terminal = open();
    await terminal.shows(harness.ready);
    await enter(terminal, `First, my key is ${project.stored} here`);
    await expect
      .poll(() => filesHolding(project, [FINAL_TEXT]), { timeout: 30_000 })
      .not.toEqual([]);
    expect(project.read(file)).toContain("PORT=4000");
    return { ...scene, model, terminal, open, id: idsOf(harness, project)[0] };
  }

  test("full-screen: a live conversation is left alone, and a compacted one is cleaned", async () => {
    const { project, values, say, terminal, id } = await editInTerminal();
    if (["claude", "codex", "copilot"].includes(harness.program)) {
      const { cleaned, left } = await clean(harness, project, [id]);
      expect(cleaned.filter((path) => path.includes(id))).toEqual([]);
      expect(left).toContainEqual([
        expect.stringContaining(id),
        "another process still has it open",
      ]);
    }
    await enter(terminal, harness.compact.command);
    await terminal.shows(harness.compact.done);
    await terminal.close();

    await expectCleaned(harness, project, id, values);
    const { leaked } = await say("Second", {
      session: false,
      adapt: (args) => harness.resume(args, id),
    });
    expect(leaked).toEqual([]);
  });

  test.runIf(harness.rewind)(
    "full-screen: a rewind after cleaning puts back the real values",
    async () => {
      const { project, file, content, values, terminal, open, id } = await editInTerminal();
      await terminal.close();
      await expectCleaned(harness, project, id, values);

      const resumed = open((args) => harness.resume(args, id));
      await resumed.shows("First, my key is [warden:masked API_KEY]");
      await harness.rewind(resumed);
      await expect.poll(() => project.read(file), { timeout: 20_000 }).toBe(content);
    },
  );
});

test("codex: a fork that was made before cleaning keeps its parent's history, and cleaning it cleans that", async () => {
  const codex = RECORDERS.find(({ program }) => program === "codex");
  const { project, file, values, say } = await setUp(codex);
  await say("First", { steps: [codex.tools.read(file)], session: false });
  const [parent] = idsOf(codex, project);
  await say("Second", { adapt: (args) => codex.fork(args, parent), session: false });
  const [, fork] = idsOf(codex, project);

  expect((await clean(codex, project, [fork])).left).toEqual([]);
  expect(filesHolding(project, values)).toEqual([]);
  const { longest, leaked } = await say("Third", {
    adapt: (args) => codex.resume(args, fork),
    session: false,
  });
  expect(leaked).toEqual([]);
  expect(longest).toMatch(
    /"First".*PAYMENT_KEY=\[warden:masked.*The script has ended.*"Second".*"Third"/s,
  );
});
