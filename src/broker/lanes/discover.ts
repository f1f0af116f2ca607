import { checkEntry } from "../../catalog/entry.js";
import { type Catalog, isServed } from "../../model/catalog/catalog.js";
import { hijacksProcess } from "../../model/catalog/variables.js";
import { hasCode, usageError } from "../../model/errors.js";
import { locate, secretAt, type SecretRef } from "../../model/store.js";
import { mapConcurrently } from "../../os/concurrently.js";
import type { Store } from "../../stores/stores.js";
import { claim, slug } from "../../text/names.js";
import type { YamlMapping } from "../../yaml/render.js";
import type { Call } from "../call.js";
import { draftKeys, policyToWait } from "./admission.js";

export interface DiscoverRequest {
  mount: string;
  prefix?: string;
  owner?: string;
  dryRun?: boolean;
}

/** What `--check` reports. */
interface Coverage extends Pick<Discovery, "known" | "skipped"> {
  /** The secrets that no lane covers, and so no boundary denies. */
  uncovered: string[];
}

interface Discovery {
  drafted: { id: string; path: string; env: Record<string, string> }[];
  /** How many secrets had a lane already. */
  known: number;
  skipped: { path: string; reason: string }[];
}

const MAX_PATHS = 10_000;

interface Survey {
  catalog: Catalog;
  refOf: (path: string) => SecretRef;
  isNewTo: (catalog: Catalog) => (path: string) => boolean;
  skip: (path: string) => (error: unknown) => [];
  fresh: string[];
  result: Discovery;
}

async function survey(call: Call, { mount, prefix, owner }: DiscoverRequest): Promise<Survey> {
  const catalog = await call.catalog();
  const top = checkEntry(
    { id: "top", owner, mount, path: prefix ?? "top", env: { TOP: "top" } },
    catalog.store,
  ) as SecretRef;
  const refOf = (path: string): SecretRef => secretAt(top.mount, path);
  const result: Discovery = { drafted: [], known: 0, skipped: [] };
  const skip =
    (path: string) =>
    (error: unknown): [] => {
      if (!hasCode(error, "denied", "missing", "usage")) throw error;
      result.skipped.push({ path, reason: error.message });
      return [];
    };

  const paths = await walk(
    await call.stores.storeOf(),
    refOf(prefix === undefined ? "" : top.path),
    skip,
  );
  const isNewTo = ({ lanes }: Catalog): ((path: string) => boolean) => {
    const covered = new Set(lanes.filter(isServed).map(locate));
    return (path) => !covered.has(locate(refOf(path)));
  };
  const fresh = paths.filter(isNewTo(catalog)).sort();
  result.known = paths.length - fresh.length;
  return { catalog, refOf, isNewTo, skip, fresh, result };
}

/** Lists paths, and reads no secret. */
export async function coverage(call: Call, request: DiscoverRequest): Promise<Coverage> {
  const { fresh, result } = await survey(call, request);
  return { uncovered: fresh, known: result.known, skipped: result.skipped };
}

/** Drafts a lane for each secret on a KV v2 mount that has none, from names alone. */
export async function discover(call: Call, request: DiscoverRequest): Promise<Discovery> {
  const { owner, dryRun } = request;
  // These lanes wait for a person in any case, so only a locked catalog matters.
  if (!dryRun) await policyToWait(call);
  const { catalog, refOf, isNewTo, skip, fresh, result } = await survey(call, request);
  const fields = await mapConcurrently(fresh, async (path) => {
    const versions = await call.stores.versionsOf(refOf(path));
    return versions.fieldNames().catch((error: unknown) => void skip(path)(error));
  });

  const draft = draftKeys(call, { reason: "discovered on the server" });
  const entriesFor = (latest: Catalog): YamlMapping[] => {
    const taken = new Set(latest.lanes.map(({ id }) => id));
    const isNew = isNewTo(latest);
    return fresh.flatMap((path, at) => {
      const names = fields[at];
      if (!names || !isNew(path)) return [];
      const id = claim(slug(path) || "secret", taken);
      const env = variablesFor(path, names);
      const entry = {
        id,
        owner,
        risk: "high",
        mount: refOf(path).mount,
        path,
        env,
        agents: [],
        ...draft,
      };
      try {
        checkEntry(entry, latest.store);
      } catch (error) {
        return skip(path)(error);
      }
      result.drafted.push({ id, path, env });
      return [entry];
    });
  };
  if (dryRun) entriesFor(catalog);
  else {
    await call.editCatalog((latest) => ({ add: entriesFor(latest) }));
    for (const { id } of result.drafted)
      call.audit({ event: "catalog", mode: "discover", outcome: "ok", lane: id });
  }
  return result;
}

/** Every secret's path under a folder. Only the top has to be listable. */
async function walk(
  store: Store,
  top: SecretRef,
  skip: (path: string) => (error: unknown) => [],
): Promise<string[]> {
  const found: string[] = [];
  let seen = 0;
  const under = async (folder: string): Promise<string[]> =>
    (await store.list({ ...top, path: folder })).map((name) =>
      folder ? `${folder}/${name}` : name,
    );
  for (let level = await under(top.path); level.length > 0;) {
    seen += level.length;
    if (seen > MAX_PATHS) {
      const hint = "take one folder at a time with --prefix";
      throw usageError(`${top.mount} has more than the limit of ${MAX_PATHS} paths`, hint);
    }
    found.push(...level.filter((path) => !path.endsWith("/")));
    const folders = level.filter((path) => path.endsWith("/"));
    level = (
      await mapConcurrently(folders, (folder) => under(folder.slice(0, -1)).catch(skip(folder)))
    ).flat();
  }
  return found;
}

/** The field `token` of ci/npm becomes NPM_TOKEN. A field that is named like a variable keeps its name. */
function variablesFor(path: string, fields: readonly string[]): Record<string, string> {
  const taken = new Set<string>();
  const nameOf = (field: string): string => {
    const words = /^[A-Z][A-Z0-9]*_\w+$/.test(field)
      ? field
      : slug(`${path.split("/").at(-1) ?? ""} ${field}`);
    const name = words.replaceAll("-", "_").toUpperCase();
    return /^[A-Z]/.test(name) && !hijacksProcess(name) ? name : `SECRET_${name}_VALUE`;
  };
  return Object.fromEntries(
    fields.toSorted().map((field) => [claim(nameOf(field), taken, "_"), field]),
  );
}
