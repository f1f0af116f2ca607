// The difference between a catalog and a server, for `apply` to close and `verify` to report.
import { type Catalog, servedLanes } from "../../../model/catalog.js";
import { dataPath } from "../../../model/store.js";
import { mapConcurrently } from "../../../os/concurrently.js";
import type { Client } from "../client.js";
import { ignoringStatus } from "../failures.js";
import { hasProposalsMount } from "../mounts.js";
import { agentClasses, BOUNDARY_POLICY, policyName } from "../names.js";
import { parseRules } from "../roles.js";
import {
  claimsOf,
  type HighRiskClaim,
  lowPaths,
  parseClaims,
  renderBoundary,
  WRITTEN_BY,
} from "./boundary.js";
import { headerFor, type PolicyGrant, renderPolicies, type RoleSettings } from "./render.js";

export const ADMIN_FOLDERS = { policy: "sys/policies/acl", role: "auth/token/roles" };

export interface PolicyChange {
  kind: keyof typeof ADMIN_FOLDERS;
  name: string;
  action: "create" | "update" | "delete";
  /** What is there was not written by warden for this catalog. */
  foreign: boolean;
  content: string | RoleSettings | undefined;
  removed: string[];
  added: string[];
}

export interface PolicyPlan {
  /** In a safe order: denies first, and a policy before the role that names it. */
  changes: PolicyChange[];
  needsMount: boolean;
  newGrants: PolicyGrant[];
  /** Other catalogs' secrets that lanes here point at, and are not granted. */
  withheld: HighRiskClaim[];
  /** Every secret that another catalog holds as high risk. */
  othersPaths: string[];
  /** The policies of this name serve lanes that have nothing in common with this catalog's. */
  looksLikeAnother: boolean;
  classes: (string | undefined)[];
}

export interface PlanOptions {
  /** Grant secrets that another catalog has claimed. */
  force?: boolean;
  /** Drop the denies of secrets that have left the catalog. */
  prune?: boolean;
}

export async function planPolicies(
  client: Client,
  catalog: Catalog,
  options: PlanOptions = {},
): Promise<PolicyPlan> {
  const { keys } = await client.withErrorContext("list policies", () =>
    client.get<{ keys: string[] }>(ADMIN_FOLDERS.policy, { method: "LIST" }),
  );
  const names = keys.filter((name) => name === BOUNDARY_POLICY || name.startsWith("warden-"));
  const existing = new Map(
    await mapConcurrently(names, async (name) => [name, (await readPolicy(client, name)) ?? ""] as const),
  );
  const ours = new Map([...existing].filter(([, text]) => text.startsWith(`${headerFor(catalog)}\n`)));
  const rules = new Map([...ours].map(([name, text]) => [name, pathsIn(text)]));
  const readingPolicies = [...ours]
    .filter(([name]) => /^warden-(delivery|lease)/.test(name))
    .map(([, text]) => text)
    .join("\n");
  const [readable, laneIds] = [
    pathsIn(readingPolicies),
    new Set(readingPolicies.match(/(?<=^# lane: ).*/gm)),
  ];

  const served = servedLanes(catalog);
  const paths = new Set(served.map(dataPath));
  const others = parseClaims(existing.get(BOUNDARY_POLICY) ?? "").filter(
    (claim) => claim.catalog !== (catalog.name ?? ""),
  );
  const withheld = options.force
    ? []
    : others.filter((claim) => paths.has(dataPath(claim)) && !readable.has(dataPath(claim)));

  // A class that the catalog no longer names may still have tokens, and keeps the lanes that are open to all.
  const prefix = `${policyName("agent", catalog)}-`;
  const known = [...ours.keys()]
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length));
  const classes = [...new Set([...agentClasses(catalog), ...known])];
  const { policies, roles, grants } = renderPolicies(catalog, classes, new Set(withheld.map(dataPath)));
  policies.set(BOUNDARY_POLICY, mergedBoundary(existing.get(BOUNDARY_POLICY), catalog, options));

  const stale = [...ours.keys()].filter((name) => !policies.has(name));
  const policyChanges = [...policies.keys(), ...stale].map((name) => {
    const [found, wanted] = [existing.get(name), policies.get(name)];
    if (found === wanted) return [];
    const isOurs = name === BOUNDARY_POLICY ? found?.startsWith(WRITTEN_BY) === true : ours.has(name);
    return describeChange("policy", name, wanted, ruleLines(found), ruleLines(wanted), isOurs);
  });
  const roleChanges = await mapConcurrently([...roles.keys(), ...stale], async (name) => {
    const [found, wanted] = [await readSettings(client, "role", name), roles.get(name)];
    const before = found && settingLines(found, wanted ?? {});
    const after = wanted && settingLines(wanted, wanted);
    if (before?.join() === after?.join()) return [];
    const isOurs = ours.has(name) || String(found?.allowed_policies) === name;
    return describeChange("role", name, wanted, before, after, isOurs);
  });

  const changes = [...policyChanges, ...roleChanges].flat();
  const hasMount = await client.withErrorContext("look for the proposals mount", () =>
    hasProposalsMount(client),
  );
  return {
    changes,
    // One that cannot be seen is not counted as a difference, but is created along with any other change.
    needsMount: catalog.writes !== "locked" && !(hasMount ?? changes.length === 0),
    newGrants: grants.filter(({ policy, rule }) => !rules.get(policy)?.has(rule)),
    withheld,
    othersPaths: others.map(dataPath),
    looksLikeAnother:
      laneIds.size > 0 &&
      served.length > 0 &&
      !served.some((lane) => laneIds.has(lane.id) || readable.has(dataPath(lane))),
    classes,
  };
}

/** A secret whose lane was removed is still secret, so a deny ends only when its own catalog calls it low. */
export function mergedBoundary(
  existing: string | undefined,
  catalog: Catalog,
  { prune }: PlanOptions,
): string {
  const low = lowPaths(catalog);
  const stays = (claim: HighRiskClaim): boolean =>
    claim.catalog !== (catalog.name ?? "") || !(prune ?? low.has(dataPath(claim)));
  return renderBoundary([...parseClaims(existing ?? "").filter(stays), ...claimsOf(catalog)]);
}

export async function readPolicy(client: Client, name: string): Promise<string | undefined> {
  return (await readSettings(client, "policy", name))?.policy as string | undefined;
}

function readSettings(
  client: Client,
  kind: PolicyChange["kind"],
  name: string,
): Promise<RoleSettings | undefined> {
  return client.withErrorContext(`read the ${kind} ${name}`, () =>
    client.get<RoleSettings>(`${ADMIN_FOLDERS[kind]}/${name}`).catch(ignoringStatus(404)),
  );
}

function describeChange(
  kind: PolicyChange["kind"],
  name: string,
  content: PolicyChange["content"],
  before: string[] | undefined,
  after: string[] | undefined,
  isOurs: boolean,
): PolicyChange {
  const [had, has] = [new Set(before), new Set(after)];
  return {
    kind,
    name,
    content,
    action: before === undefined ? "create" : after === undefined ? "delete" : "update",
    foreign: before !== undefined && !isOurs,
    removed: [...had].filter((line) => !has.has(line)),
    added: [...has].filter((line) => !had.has(line)),
  };
}

function pathsIn(policy: string): Set<string> {
  return new Set(Object.keys(parseRules(policy)));
}

function ruleLines(policy: string | undefined): string[] | undefined {
  return policy?.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line));
}

/** Only the settings that warden sets, and of those only what is not empty: the server omits some that are. */
function settingLines(role: RoleSettings, wanted: RoleSettings): string[] {
  const lines = Object.keys(wanted).map((key) => `${key} = ${JSON.stringify(role[key] ?? null)}`);
  return lines.filter((line) => !/ = (null|0|""|\[\])$/.test(line));
}
