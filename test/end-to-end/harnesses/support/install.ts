import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execaSync } from "execa";

const FOLDER = resolve(import.meta.dirname, "../../../../.tools/harnesses");

/** By the name of the program, which is also the name of its test file. */
export const HARNESSES = {
  claude: { name: "@anthropic-ai/claude-code", version: "2.1.358" },
  codex: { name: "@openai/codex", version: "0.177.4" },
  gemini: { name: "@google/gemini-cli", version: "0.72.0" },
  copilot: { name: "@github/copilot", version: "1.0.102" },
  opencode: { name: "opencode-ai", version: "1.19.5" },
};

export type Program = keyof typeof HARNESSES;

export const programPath = (program: Program) =>
  join(FOLDER, program, "node_modules/.bin", program);

export function installHarness(program: Program) {
  const { name, version } = HARNESSES[program];
  const prefix = join(FOLDER, program);
  const manifest = join(prefix, "node_modules", name, "package.json");
  if (
    existsSync(programPath(program)) &&
    JSON.parse(readFileSync(manifest, "utf8")).version === version
  )
    return;
  console.error(`Installing ${name}@${version} into ${prefix}`);
  execaSync(
    "npm",
    ["install", "--prefix", prefix, "--no-audit", "--no-fund", `${name}@${version}`],
    {
      stdio: "inherit",
    },
  );
}
