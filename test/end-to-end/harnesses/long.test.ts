// A day's work in one conversation: it outgrows the context, ends, and is resumed with warden and without.
import { describe, expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { driver as claude } from "./drivers/claude.js";
import { driver as codex } from "./drivers/codex.js";
import { driver as copilot } from "./drivers/copilot.js";
import { driver as gemini } from "./drivers/gemini.js";
import { driver as opencode } from "./drivers/opencode.js";
import { converse, createProject, type Driver } from "./support/leaks.js";
import { FINAL_TEXT, type Protocol, scriptedModel } from "./support/model.js";

const ROUNDS = 18;
const KEY = "[warden:masked API_KEY]";
const SUMMARY =
  "<summary><state_snapshot>The agent has been renaming a key.</state_snapshot></summary>";
/** OpenCode compacts only for a model whose limit it knows. */
const WITH_LIMIT = {
  provider: { own: { models: { m: { limit: { context: 200_000, output: 8000 } } } } },
};
const ASKS_FOR_SUMMARY =
  /detailed summary of the conversation|CONTEXT CHECKPOINT COMPACTION|compaction_trigger|generate the <state_snapshot>|evaluate the <state_snapshot>|anchored summary|[Ss]ummary of (?:the|our) conversation so far/;

const resumeArguments = (stderr: string) =>
  /to resume: warden session -- \w+ (.*)$/m.exec(stderr)[1].split(" ");

/** Codex takes its prompt last. */
const withArguments = (driver: Driver, args: string[], more: string[]) =>
  driver === codex ? args.toSpliced(-1, 0, ...more) : [...args, ...more];

/** The reply to this turn says that the context is full, and a request for a summary gets one. */
function fillingUp(protocol: Protocol, fullAt: number) {
  const counts = { turns: 0, summaries: 0 };
  const filling: Protocol = (request, response, next) => {
    const write = response.write.bind(response);
    let isFull = false;
    const usage = '"usage":{"prompt_tokens":990000,"completion_tokens":10,"total_tokens":990010},';
    response.write = (text) =>
      write(
        !isFull
          ? text
          : text
              .replace(
                /("(?:input_tokens|total_tokens|promptTokenCount|totalTokenCount)":)\d+/g,
                "$1990000",
              )
              .replace('"choices":', `${usage}$&`),
      );
    if (request.body.includes('"compaction_trigger"'))
      response.write = (text) =>
        write(text.replace(/"item":.*/, '"item":{"type":"compaction","encrypted_content":"e30"}}'));
    const isSummary = ASKS_FOR_SUMMARY.test(request.body);
    if (isSummary) counts.summaries++;
    protocol(request, response, () => {
      if (isSummary) return { text: SUMMARY };
      isFull = ++counts.turns === fullAt;
      return next();
    });
  };
  return { filling, counts };
}

describe.each<Driver>([claude, codex, gemini, copilot, opencode])("$program", (driver) => {
  test(
    "over 50 turns with a compaction, and two resumes, send no value and keep it in its file",
    { timeout: 300_000 },
    async () => {
      const { read, edit, shell } = driver.tools;
      const project = await createProject(driver.program);
      const file = project.path("app.conf");
      const inherited = madeUp();
      const later = madeUp();
      project.write(file, `[app]\nkey_0 = ${project.stored}\n`);
      const round = (at: number) => [
        read(file),
        edit(file, `key_${at} = ${KEY}`, `key_${at + 1} = ${KEY}`),
        shell(`echo "round ${at} has $SHOP_LOGIN"`),
      ];
      const start = async (
        protocol: Protocol,
        steps,
        { resume = [] as string[], session = true, more = {} },
      ) => {
        const model = await scriptedModel(protocol, steps);
        const { args, env } = driver.prepare(project, model.address, "go");
        if (driver === opencode) env.OPENCODE_CONFIG_CONTENT = JSON.stringify(WITH_LIMIT);
        const placed = withArguments(driver, args, resume);
        const result = await project.start(placed, {
          session,
          env: { ...env, ...more },
          timeout: 200_000,
        });
        expect(result.all).toContain(FINAL_TEXT);
        expect(
          [project.stored, inherited, later].filter((value) => model.received().includes(value)),
        ).toEqual([]);
        return {
          received: model.received().match(/round \d+ has \[warden:masked/g),
          stderr: result.stderr,
        };
      };

      const { filling, counts } = fillingUp(driver.protocol, 30);
      const steps = Array.from({ length: ROUNDS }, (_, at) => round(at)).flat();
      const { stderr } = await start(filling, steps, { more: { SHOP_LOGIN: inherited } });
      expect(counts.turns).toBeGreaterThan(50);
      const resume = resumeArguments(stderr);

      // Gemini CLI compacts only at a prompt.
      project.write(".gemini/settings.json", '{"model":{"compressionThreshold":0.001}}');
      const resumed = await start(filling, round(ROUNDS), { resume, more: { SHOP_LOGIN: later } });
      expect(resumed.received).toContain(`round ${ROUNDS - 1} has [warden:masked`);
      expect(counts.summaries).toBeGreaterThan(0);
      expect(project.read(file)).toBe(`[app]\nkey_${ROUNDS + 1} = ${project.stored}\n`);

      project.write(".gemini/settings.json", "{}");
      const plain = await start(driver.protocol, [], { resume, session: false });
      expect(plain.received).toContain(`round ${ROUNDS} has [warden:masked`);
    },
  );
});

describe.each<Driver>([claude, codex, gemini, opencode])(
  "$program, resumed without a session",
  (driver) => {
    test.each([true, false])(
      "a rewrite from memory is denied or warned of (hook: %s)",
      async (hasHook) => {
        const project = await createProject(driver.program);
        const file = project.path("app.conf");
        project.write(file, `[app]\nkey = ${project.stored}\n`);
        const { result } = await converse(driver, project, { steps: [driver.tools.read(file)] });
        const resume = resumeArguments(result.stderr);
        const model = await scriptedModel(driver.protocol, [
          driver.tools.write(file, `[app]\nkey = ${KEY}\nport = 1\n`),
        ]);
        const { args, env } = driver.prepare(project, model.address, "go");
        if (hasHook) await project.person(["setup", "--user", "--harness", driver.program]);
        const trust = driver === codex ? ["--dangerously-bypass-hook-trust"] : [];
        await project.start(withArguments(driver, args, [...trust, ...resume]), {
          session: false,
          env,
        });
        expect(model.received()).not.toContain(project.stored);
        // Without a hook, only the note stands between the model and the file.
        if (hasHook) expect(project.read(file)).toContain(project.stored);
        else expect(model.received()).toContain("read such a file again");
      },
    );
  },
);
