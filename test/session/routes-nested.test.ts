// A harness that the agent starts, with stand-ins. test/end-to-end/harnesses/ has the real programs.
import { chmodSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { judge } from "../../src/harness/hook/judge.js";
import { findFolders } from "../../src/os/folders.js";
import { createSandbox } from "../support/sandbox.js";
import { startSession } from "./support.js";

const GUARD = 8;
const REFUSED = 7;
const UNREACHABLE = 4;

async function withAgent(name = "claude") {
  const box = createSandbox({ lanes: [] });
  const session = await startSession(box, {
    name,
    env: { ANTHROPIC_BASE_URL: "https://model.test" },
  });
  box.write("../installed/gemini", `#!/bin/sh\necho "$GOOGLE_GEMINI_BASE_URL" "$@"\nexit 3\n`);
  chmodSync(box.path("../installed/gemini"), 0o700);
  const folder = session.env.WARDEN_SESSION_FOLDER;
  /** As the agent's shell runs it. */
  const command = (script: string) => session.inside(`. ${folder}/give-back.sh; ${script}`);
  return { box, session, folder, command };
}

test("it gets the session's filter, its status comes back, and its files go", async () => {
  const { session, folder, command } = await withAgent();
  const relay = session.env.ANTHROPIC_BASE_URL.replace(/\/0$/, "");
  expect(await command("gemini -p 'two words'")).toMatchObject({
    exitCode: 3,
    stdout: `${relay}/https/generativelanguage.googleapis.com -p two words\n`,
  });
  expect(readdirSync(folder).filter((name) => name.includes("nested"))).toEqual([]);
});

test("only a plain --version or --help goes without a route", async () => {
  const { command } = await withAgent();
  expect((await command("gemini --version")).stdout).toBe(" --version\n");
  expect((await command("gemini mcp --help")).stdout).toBe(" mcp --help\n");
  expect((await command("gemini -p --help")).stdout).toContain("127.0.0.1");
});

test.each([
  ["gemini --sandbox", GUARD],
  ["GOOGLE_GEMINI_BASE_URL='https://gateway.example/?key=1' gemini", GUARD],
  ["warden session --yes -- gemini", REFUSED],
  ["warden session --class deploy -- gemini", REFUSED],
  ["warden session -- sh", REFUSED],
  ["warden session -- ./absent/gemini", 127],
])("`%s` starts nothing", async (script, exitCode) => {
  const { command } = await withAgent();
  expect(await command(script)).toMatchObject({ exitCode, stdout: "" });
});

test("it joins the session of any program, and does not start once that has ended", async () => {
  const { box, session, folder } = await withAgent("tool");
  expect(await session.inside("gemini")).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining("127.0.0.1"),
  });
  await session.end();
  const late = await box.person(["session", "--", "gemini"], {
    env: { WARDEN_SESSION_FOLDER: folder },
  });
  expect(late).toMatchObject({ exitCode: UNREACHABLE, stdout: "" });
});

test("a login in a base URL is given back through no file", async () => {
  const box = createSandbox({ lanes: [] });
  const ANTHROPIC_BASE_URL = "https://me:made-up-password@gateway.example";
  const { env, inside } = await startSession(box, { name: "claude", env: { ANTHROPIC_BASE_URL } });
  const script = `${env.WARDEN_SESSION_FOLDER}/give-back.sh`;
  expect((await inside(`. ${script}; . ${script}; echo "$ANTHROPIC_BASE_URL"`)).stdout).toBe(
    `${ANTHROPIC_BASE_URL}\n`,
  );
  expect((await box.run("grep", ["-rD", "skip", "made-up-password", box.home])).exitCode).toBe(1);
});

test.each([
  ["/usr/local/bin/claude -p hi", true],
  ["npx -y @anthropic-ai/claude-code@latest -p hi", true],
  ["pnpm dlx @openai/codex exec hi", true],
  ["bunx opencode-ai run hi", true],
  ["bash -lc 'gemini -p hi'", true],
  ["claude -p hi", false],
  ["bash -c 'codex exec hi'", false],
  ["warden session -- ./node_modules/.bin/claude -p hi", false],
  ["./node_modules/.bin/claude --version", false],
])("in a filtered session, `%s` is denied: %s", async (command, isDenied) => {
  const { env, project } = createSandbox();
  const decide = (maskedFiles) =>
    judge(
      { kind: "shell", command, cwd: project },
      { env, folders: findFolders(env) },
      undefined,
      maskedFiles,
    );
  expect((await decide([]))?.rule).toBe(isDenied ? "unfiltered" : undefined);
  expect(await decide(undefined)).toBeUndefined();
});
