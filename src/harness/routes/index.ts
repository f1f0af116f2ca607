import type { PlanRoute } from "./route.js";

/** By the name of the harness's program. */
export const ROUTES: Readonly<Record<string, () => Promise<PlanRoute>>> = {
  claude: async () => (await import("./claude.js")).planClaude,
  codex: async () => (await import("./codex.js")).planCodex,
  gemini: async () => (await import("./gemini.js")).planGemini,
  copilot: async () => (await import("./copilot.js")).planCopilot,
  opencode: async () => (await import("./opencode.js")).planOpenCode,
};

export async function findRoute(name: string): Promise<PlanRoute | undefined> {
  return Object.hasOwn(ROUTES, name) ? ROUTES[name]?.() : undefined;
}
