import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Project, Workbench } from "./workbench.js";

export interface RunningSession {
  /** What a process inside it has. */
  env: Record<string, string>;
  pid: number;
  end(): Promise<unknown>;
}

/** A program named `claude` that only runs this script. */
export function standInHarness({ cwd }: Project, script: string): string {
  const file = join(cwd, "claude");
  writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  return file;
}

export async function startSession(
  workbench: Workbench,
  project: Project,
  env: Record<string, string> = {},
): Promise<RunningSession> {
  const harness = standInHarness(project, "node -p 'JSON.stringify(process.env)'; exec cat");
  const parent = spawn(workbench.warden, ["session", "--", harness], {
    cwd: project.cwd,
    // With a base URL it takes no proxy, whose variables a real harness keeps from its commands.
    env: { ...project.env, ANTHROPIC_BASE_URL: "https://model.test", ...env },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const [line] = (await once(createInterface({ input: parent.stdout }), "line")) as [string];
  return {
    env: JSON.parse(line) as Record<string, string>,
    pid: parent.pid ?? 0,
    end: () => (parent.stdin.end(), once(parent, "exit")),
  };
}
