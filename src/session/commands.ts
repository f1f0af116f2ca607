// The commands by which a harness reaches its session, whether a person or the agent starts it.
import { FILTERED_PROGRAMS } from "../harness/harnesses.js";
import { writeShims } from "../harness/routes/common/shims.js";
import type { RouteRequest } from "../harness/routes/route.js";
import { shellWord } from "../text/text.js";

/** `warden` is Node and warden's script. `session` and `folder` are the session's folder and the route's. */
export function sessionCommands(
  harness: string,
  warden: readonly string[],
  session: string,
  folder: string,
): Pick<RouteRequest, "hook" | "shims"> {
  const inSession = ["/usr/bin/env", `WARDEN_SESSION_FOLDER=${session}`, ...warden];
  const start = `#!/bin/sh\nexec ${inSession.map(shellWord).join(" ")} session --`;
  const scripts = FILTERED_PROGRAMS.map(
    (program) => [program, `${start} ${program} "$@"`] as const,
  );
  return {
    hook: [...inSession, "hook", harness],
    shims: writeShims(folder, Object.fromEntries(scripts)),
  };
}
