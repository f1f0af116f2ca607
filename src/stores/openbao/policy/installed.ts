// The policies and roles that are on a server, and what they say of the catalogs that were applied.
import type { WritePolicy } from "../../../model/catalog/catalog.js";
import type { Limits } from "../../../model/limits.js";
import { mapConcurrently } from "../../../os/concurrently.js";
import { BOUNDARY_POLICY } from "../access/names.js";
import { parseRules } from "../access/roles.js";
import type { ServerClient } from "../connection/client.js";
import { ignoringStatus } from "../connection/failures.js";
import { type HighRiskClaim, parseClaims } from "./denies.js";
import { catalogOf, type RoleSettings } from "./render.js";

export const ADMIN_FOLDERS = { policy: "sys/policies/acl", role: "auth/token/roles" };

interface StoredPolicy {
  policy: string;
  /** Only OpenBao has these, for check-and-set. */
  version?: number;
  cas_required?: boolean;
}

export const readPolicy = (client: ServerClient, name: string): Promise<StoredPolicy | undefined> =>
  read(client, "policy", name);
export const readRole = (client: ServerClient, name: string): Promise<RoleSettings | undefined> =>
  read(client, "role", name);

function read<Data>(
  client: ServerClient,
  kind: keyof typeof ADMIN_FOLDERS,
  name: string,
): Promise<Data | undefined> {
  return client.withErrorContext(`read the ${kind} ${name}`, () =>
    client.get<Data>(`${ADMIN_FOLDERS[kind]}/${name}`, { fresh: true }).catch(ignoringStatus(404)),
  );
}

export class InstalledPolicies {
  readonly claims: HighRiskClaim[];

  private constructor(readonly texts: ReadonlyMap<string, string>) {
    this.claims = parseClaims(texts.get(BOUNDARY_POLICY) ?? "");
  }

  static async read(client: ServerClient): Promise<InstalledPolicies> {
    const all = await client.withErrorContext("list policies", () =>
      client.list(ADMIN_FOLDERS.policy, true),
    );
    const names = all.filter((name) => name === BOUNDARY_POLICY || name.startsWith("warden-"));
    const texts = await mapConcurrently(
      names,
      async (name) => [name, (await readPolicy(client, name))?.policy ?? ""] as const,
    );
    return new InstalledPolicies(new Map(texts));
  }

  /** Their names, with "" for the catalog that has none. */
  catalogs(): string[] {
    return [...new Set([...this.texts.values()].flatMap((text) => catalogOf(text) ?? []))];
  }

  of(catalog: string, names = /^/): Map<string, string> {
    return new Map(
      [...this.texts].filter(([name, text]) => names.test(name) && catalogOf(text) === catalog),
    );
  }

  #textOf(catalog: string, names?: RegExp): string {
    return [...this.of(catalog, names).values()].join("\n");
  }

  /** Each lane that the catalog grants to agents. */
  lanesOf(catalog: string): { id: string; path: string }[] {
    const text = this.#textOf(catalog, /^warden-(delivery|lease)/);
    return [...text.matchAll(/^# lane: (.*)\n(.*)/gm)].flatMap(([, id = "", rule = ""]) =>
      Object.keys(parseRules(rule)).map((path) => ({ id, path })),
    );
  }

  /** Every path that the catalog's own policies name. */
  pathsOf(catalog: string): string[] {
    return Object.keys(parseRules(this.#textOf(catalog)));
  }

  /** The limits that the server itself holds the catalog's agents to, by the secret's path. */
  enforcedFor(catalog: string, deniedPaths: ReadonlySet<string>): Record<string, Limits> {
    const writable = parseRules(this.#textOf(catalog, /^warden-write/));
    const writesOf = (path: string): WritePolicy | undefined =>
      writable[path]?.includes("update") ? undefined : writable[path] ? "conflicts" : "review";
    const stored = parseRules(this.#textOf(catalog, /^warden-delivery/));
    return Object.fromEntries(
      this.lanesOf(catalog).map(({ path }) => [
        path,
        {
          risk: deniedPaths.has(path) ? "high" : undefined,
          writes: stored[path] ? writesOf(path) : undefined,
        },
      ]),
    );
  }
}
