// Reads many stored secrets for a session to mask. It asks for nothing that the token is known to be denied.
import type { Catalog, ServedLane } from "../../../model/catalog/catalog.js";
import { WardenError } from "../../../model/errors.js";
import type { Reading, ReadOptions } from "../../../model/source.js";
import { dataPath, MissingSecret } from "../../../model/store.js";
import { type Capabilities, grants, Roles } from "../access/roles.js";
import type { ServerClient } from "../connection/client.js";
import { ignoringStatus } from "../connection/failures.js";
import { readSecret } from "./read.js";

export interface WantedSecret {
  lane: ServedLane;
  /** Those to read beside the current one. */
  versions: ReadonlySet<number>;
  wasDenied?: true;
}

/** Gives the readable versions, the newest first, and none where nothing is stored. */
export type VersionReader = (wanted: WantedSecret) => AsyncIterable<Reading> | Iterable<Reading>;

/** Fails if the server is out of reach, so that an outage costs no request for each lane. */
export async function readerOnServer(
  client: ServerClient,
  catalog: Pick<Catalog, "name" | "lanes">,
  all: readonly WantedSecret[],
): Promise<VersionReader> {
  const roles = new Roles(client, catalog);
  const mintPaths = roles.mintPaths("delivery");
  const capabilities = await client.withErrorContext("ask what it may read", () =>
    capabilitiesFor(roles, all, mintPaths).catch(ignoringStatus(403)),
  );
  const hasRole = mintPaths.some((path) => grants(capabilities ?? {}, path, "update"));

  return async function* ({ lane, versions, wasDenied }) {
    // After a denial, each retry would cost a token.
    const direct = !hasRole || wasDenied === true;
    // A token without the default policy may not ask, and can only try.
    if (direct && capabilities && !grants(capabilities, dataPath(lane), "read"))
      throw new WardenError("denied", "the token may not read it", "an operator grants more");
    const read = (options: ReadOptions): Promise<Reading | MissingSecret> =>
      client.withErrorContext("read it", () =>
        readSecret({ client, roles }, lane, lane.public ?? [], { ...options, direct }),
      );
    const newestFirst = lane.engine === "kv2" ? [...versions].sort((a, b) => b - a) : [];
    let current = await read({});
    // A standby may not have the latest write yet.
    if ((newestFirst[0] ?? 0) > (current.version ?? 0)) current = await read({ fresh: true });
    if (!(current instanceof MissingSecret)) yield current;
    for (const version of newestFirst.filter((each) => each < (current.version ?? 0))) {
      const earlier = await read({ version });
      if (!(earlier instanceof MissingSecret)) yield earlier;
      // The server has dropped it, and so all before it.
      else if (earlier.version === 0) return;
    }
  };
}

/** Asking about a path takes the server half as long as reading it, so the token's rules answer where they can. */
async function capabilitiesFor(
  roles: Roles,
  all: readonly WantedSecret[],
  mintPaths: readonly string[],
): Promise<Capabilities> {
  const { exact = {}, globs = {} } = (await roles.rules().catch(ignoringStatus(403))) ?? {};
  const prefixes = Object.keys(globs).sort((a, b) => b.length - a.length);
  const known = { ...exact };
  const unknown = [...mintPaths];
  for (const { lane, wasDenied } of all) {
    const path = dataPath(lane);
    if (path in known) continue;
    const prefix = prefixes.find((each) => path.startsWith(each));
    // The rules leave out those with a `+`, which may grant or deny.
    if (prefix !== undefined && !wasDenied && grants(globs, prefix, "read"))
      known[path] = globs[prefix];
    else unknown.push(path);
  }
  return { ...known, ...(await roles.capabilities(unknown)) };
}
