import { expect, test } from "vitest";
import { madeUp } from "../../support/sandbox.js";
import { anthropic } from "./support/anthropic.js";
import { createProject } from "./support/leaks.js";
import { scriptedModel } from "./support/model.js";

test("claude --worktree is served", async () => {
  const project = await createProject("claude");
  const git = (...args: string[]) =>
    project.run("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args]);
  await git("init");
  await git("add", "catalog.yaml");
  await git("commit", "-m", "Start");
  const model = await scriptedModel(anthropic, [
    { tool: "Bash", input: { command: "warden check" } },
  ]);
  const env = {
    ANTHROPIC_BASE_URL: model.address,
    ANTHROPIC_API_KEY: madeUp(),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  const args = [
    "--worktree",
    "fix",
    "-p",
    "go",
    "--allowedTools",
    "Bash",
    "--permission-mode",
    "manual",
  ];
  const { exitCode, stderr } = await project.start(args, { env });
  expect(exitCode, stderr).toBe(0);
  expect(model.received()).toMatch(/worktrees\/fix\/catalog\.yaml, with \d+ lane/);
});
