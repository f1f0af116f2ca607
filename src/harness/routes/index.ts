import type { PlanRoute } from "./route.js";

/** By the name of the harness's program. */
export const ROUTES: Readonly<Record<string, () => Promise<PlanRoute>>> = {
  claude: async () => (await import("./claude.js")).planClaude,
  codex: async () => (await import("./codex.js")).planCodex,
};
