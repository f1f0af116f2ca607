import type { PlanRoute } from "./route.js";

/** By the name of the harness's program. */
export const ROUTES: Readonly<Record<string, () => Promise<PlanRoute>>> = {
  claude: async () => (await import("../claude/route.js")).planClaude,
  codex: async () => (await import("../codex/route.js")).planCodex,
  gemini: async () => (await import("../gemini/route.js")).planGemini,
  copilot: async () => (await import("../copilot/route.js")).planCopilot,
  opencode: async () => (await import("../opencode/route.js")).planOpenCode,
};

export async function findRoute(name: string): Promise<PlanRoute | undefined> {
  return Object.hasOwn(ROUTES, name) ? ROUTES[name]?.() : undefined;
}
