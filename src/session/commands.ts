// What a route is told of its session, whether a person or the agent starts the harness.
import { writeShims } from "../harness/routes/common/shims.js";
import { ROUTES } from "../harness/routes/index.js";
import type { RouteRequest } from "../harness/routes/route.js";
import { shellWord } from "../text/text.js";

export interface RouteSite {
  /** The harness's. */
  name: string;
  /** Node and warden's script. */
  warden: readonly string[];
  session: string;
  /** The route's own. */
  folder: string;
}

/** The commands by which a harness, and each one that its agent starts, reach the session. */
export function sessionCommands({
  name,
  warden,
  session,
  folder,
}: RouteSite): Pick<RouteRequest, "hook" | "shims"> {
  const inSession = ["/usr/bin/env", `WARDEN_SESSION_FOLDER=${session}`, ...warden];
  const start = `#!/bin/sh\nexec ${inSession.map(shellWord).join(" ")} session --`;
  const scripts = Object.keys(ROUTES).map(
    (program) => [program, `${start} ${program} "$@"`] as const,
  );
  return {
    hook: [...inSession, "hook", name],
    shims: writeShims(folder, Object.fromEntries(scripts)),
  };
}
