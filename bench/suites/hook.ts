import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compare, type Job, target } from "../measure.js";
import type { Workbench } from "../workbench.js";

export function run(workbench: Workbench): void {
  const lanes = Array.from({ length: 200 }, (_, at) => ({
    id: `lane-${at}`,
    path: `app/${at}`,
    env: { TOKEN: "token" },
  }));
  const project = workbench.project({ lanes });
  mkdirSync(join(project.cwd, "src"));
  const files = {
    "package.json": "{}",
    "src/index.ts": "export {};",
    ".env.example": "API_KEY=",
    ".env.test": "PORT=3000",
    ".env": `API_KEY=${randomUUID()}`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project.cwd, name), text);
  const options = { cwd: project.cwd, env: { PATH: process.env.PATH } };
  execFileSync("git", ["init", "--quiet"], options);
  execFileSync("git", ["add", "src", "package.json", ".env.example"], options);
  const hook = (name: string, command: string): Job =>
    project.agent(name, ["hook", "claude"], {
      input: JSON.stringify({ cwd: project.cwd, tool_name: "Bash", tool_input: { command } }),
    });
  const script = (lines: number): string =>
    "cat src/index.ts | grep -n export > out.txt\n".repeat(lines);

  const [empty = NaN, ...unrelated] = compare(
    "The hook",
    [
      workbench.emptyScript,
      hook("`git status`", "git status"),
      hook("`git diff`", "git diff"),
      hook("`cat package.json`", "cat package.json"),
      hook("a pipeline that reads files", `cd src && cat *.ts | grep -n "$(date +%Y)" | head -5`),
    ],
    41,
  );
  target("an unrelated command against an empty script", Math.max(...unrelated) / empty, {
    atMost: 1.4,
  });

  compare(
    "Files to judge, denials and long scripts",
    [
      workbench.emptyScript,
      hook("a denial, with 200 lanes", "bao kv get secret/app/7"),
      hook("a search of the project", "grep -rn TODO ."),
      hook("a template", "cat .env.example"),
      hook("a dotenv file of settings", "cat .env.test"),
      hook("a dotenv file with a secret", "cat .env"),
      hook("the environment", "env"),
      hook("`git show`", "git show"),
      hook("`git log -p`", "git log -p -3"),
      hook("a script of 100 lines", script(100)),
      hook("a script of 1,000 lines", script(1000)),
    ],
    11,
  );

  const secret = randomUUID();
  writeFileSync(join(project.cwd, ".env"), `API_KEY=${secret}`);
  const log = "12:00:01 INFO GET /orders/4711 took 12 ms, cache miss\n".repeat(19_000);
  const outputs = { "a line": "ok\n", "1 MB": log, "1 MB with a secret": log + secret };
  const event = (name: string, fields: object): Job =>
    project.agent(name, ["hook", "claude"], {
      input: JSON.stringify({ cwd: project.cwd, ...fields }),
    });
  compare(
    "Masking with no session",
    [
      workbench.emptyScript,
      event("a prompt", { hook_event_name: "UserPromptSubmit", prompt: "Explain @package.json" }),
      ...Object.entries(outputs).flatMap(([size, stdout]) => [
        event(`after a tool: ${size}`, {
          hook_event_name: "PostToolUse",
          tool_response: { stdout },
        }),
        project.agent(`behind a command: ${size}`, ["hook", "output"], { input: stdout }),
      ]),
    ],
    11,
  );
}
