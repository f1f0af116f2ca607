// Plans a harness's route through a session, whether a person or the agent starts the harness.
import type { FilteredHarness } from "../harness/harness.js";
import { FILTERED_PROGRAMS } from "../harness/harnesses.js";
import { writeShims } from "../harness/routes/shims.js";
import type { Route, RouteRequest } from "../harness/routes/route.js";
import { shellWord } from "../text/text.js";

/** `warden` is Node and warden's script, and `session` the session's folder. */
export async function planRoute(
  harness: FilteredHarness,
  warden: readonly string[],
  session: string,
  request: Omit<RouteRequest, "hook" | "shims">,
): Promise<Route> {
  const inSession = ["/usr/bin/env", `WARDEN_SESSION_FOLDER=${session}`, ...warden];
  const start = `#!/bin/sh\nexec ${inSession.map(shellWord).join(" ")} session --`;
  const scripts = FILTERED_PROGRAMS.map(
    (program) => [program, `${start} ${program} "$@"`] as const,
  );
  const plan = await harness.session.loadRoute();
  return plan({
    ...request,
    hook: [...inSession, "hook", harness.name],
    shims: writeShims(request.folder, Object.fromEntries(scripts)),
  });
}
