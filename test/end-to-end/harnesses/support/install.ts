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

/** What drives a harness from an editor or a script, and agents that warden has no code for. */
export const COMPANIONS = {
  "acp-sdk": { name: "@agentclientprotocol/sdk", version: "2.15.0" },
  "claude-agent-acp": { name: "@agentclientprotocol/claude-agent-acp", version: "0.117.1" },
  "codex-acp": { name: "@agentclientprotocol/codex-acp", version: "2.14.1" },
  "agent-sdk": { name: "@anthropic-ai/claude-agent-sdk", version: "0.3.358" },
  pi: { name: "@mariozechner/pi-coding-agent", version: "0.73.1" },
  cline: { name: "cline", version: "3.0.76" },
};

type Installable = Program | keyof typeof COMPANIONS;
const PACKAGES = { ...HARNESSES, ...COMPANIONS };

export const programPath = (program: Installable) =>
  join(FOLDER, program, "node_modules/.bin", program);

export const packagePath = (program: Installable) =>
  join(FOLDER, program, "node_modules", PACKAGES[program].name);

export function installHarness(program: Installable) {
  const { name, version } = PACKAGES[program];
  const prefix = join(FOLDER, program);
  const manifest = join(packagePath(program), "package.json");
  if (existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === version)
    return;
  console.error(`Installing ${name}@${version} into ${prefix}`);
  const args = ["install", "--prefix", prefix, "--no-audit", "--no-fund", `${name}@${version}`];
  execaSync("npm", args, { stdio: "inherit" });
}
