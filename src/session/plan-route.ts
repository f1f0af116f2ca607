// Plans a command's route through a session, whether a person or the agent starts it.
import type { Harness } from "../harness/harness.js";
import { FILTERED_PROGRAMS, HARNESSES } from "../harness/harnesses.js";
import { writeShims } from "../harness/routes/shims.js";
import type { Route, RouteRequest } from "../harness/routes/route.js";
import { shellWord } from "../text/text.js";

/** `warden` is Node and warden's script, and `session` the session's folder. */
export async function planRoute(
  harness: Harness | undefined,
  warden: readonly string[],
  session: string,
  given: Omit<RouteRequest, "hook" | "shims">,
): Promise<Route> {
  const inSession = ["/usr/bin/env", `WARDEN_SESSION_FOLDER=${session}`, ...warden];
  const start = `#!/bin/sh\nexec ${inSession.map(shellWord).join(" ")} session --`;
  const scripts = FILTERED_PROGRAMS.map(
    (program) => [program, `${start} ${program} "$@"`] as const,
  );
  const request = { ...given, shims: writeShims(given.folder, Object.fromEntries(scripts)) };
  if (harness?.session) {
    const plan = await harness.session.loadRoute();
    // The hook makes no connection, and with the proxy's authority Node would take twice as long to start.
    const quick = inSession.toSpliced(1, 0, "-u", "NODE_EXTRA_CA_CERTS");
    return plan({ ...request, hook: [...quick, "hook", harness.name] });
  }
  const { planAnyAgent } = await import("../harness/routes/any-agent.js");
  const variables = HARNESSES.flatMap((each) => Object.entries(each.session?.proxyVariables ?? {}));
  return planAnyAgent({ ...request, hook: [] }, Object.fromEntries(variables));
}
