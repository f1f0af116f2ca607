// The difference between a catalog and a server, for `apply` to close and `verify` to report.
import { type Catalog, servedLanes } from "../../../model/catalog/catalog.js";
import { hasVersions } from "../../../model/source.js";
import { dataPath, PROPOSALS_MOUNT, proposalsFolder } from "../../../model/store.js";
import { mapConcurrently } from "../../../os/concurrently.js";
import type { PolicyClaims } from "../../ledger/apply.js";
import { agentClasses, agentPolicies, BOUNDARY_POLICY, policyName } from "../access/names.js";
import { parseRules } from "../access/roles.js";
import type { ServerClient } from "../connection/client.js";
import { createProposalsMount, hasProposalsMount, kvPath } from "../kv/mounts.js";
import { changePolicies, type PolicyChange } from "./apply.js";
import {
  boundaryWithout,
  type HighRiskClaim,
  mergedBoundary,
  RETIRED,
  WRITTEN_BY,
} from "./denies.js";
import { InstalledPolicies, readRole } from "./installed.js";
import { type PolicyGrant, renderPolicies, type RoleSettings } from "./render.js";

export interface PolicyPlan {
  /** In a safe order: denies first, and a policy before the role that names it. */
  changes: PolicyChange[];
  needsMount: boolean;
  newGrants: PolicyGrant[];
  /** Other catalogs' secrets that lanes here point at, and are not granted. */
  withheld: HighRiskClaim[];
  /** The policies of this name serve lanes that have nothing in common with this catalog's. */
  looksLikeAnother: boolean;
  /** Other names under which most of the same lanes are still granted. "" is the catalog with no name. */
  formerNames: string[];
}

export interface PlannedApply {
  plan: PolicyPlan;
  claims: PolicyClaims;
  /** For each class, the policies of an unattended agent's login. */
  logins: string[][];
  carryOut: () => Promise<void>;
}

export interface PlannedRemoval {
  plan: Pick<PolicyPlan, "changes">;
  /** The secrets that lose their deny. */
  undenied: HighRiskClaim[];
  carryOut: () => Promise<void>;
}

export interface PlanOptions {
  /** Grant secrets that another catalog has claimed. */
  force?: boolean;
  /** Drop the denies of secrets that have left the catalog. */
  prune?: boolean;
}

export async function planPolicies(
  client: ServerClient,
  catalog: Catalog,
  options: PlanOptions = {},
): Promise<PlannedApply> {
  const installed = await InstalledPolicies.read(client);
  const own = catalog.name ?? "";
  const ours = installed.of(own);
  const rules = new Map([...ours].map(([name, text]) => [name, parseRules(text)]));
  const granted = installed.lanesOf(own);
  const readable = new Set(granted.map(({ path }) => path));
  const laneIds = new Set(granted.map(({ id }) => id));

  const served = servedLanes(catalog);
  const paths = new Set(served.map(dataPath));
  const isOwn = (claim: HighRiskClaim): boolean =>
    claim.catalog === own || claim.catalog === RETIRED;
  const others = installed.claims.filter((claim) => !isOwn(claim));
  const withheld = options.force
    ? []
    : others.filter((claim) => paths.has(dataPath(claim)) && !readable.has(dataPath(claim)));
  const withheldPaths = new Set(withheld.map(dataPath));

  // A class that the catalog no longer names may still have tokens, and keeps the lanes that are open to all.
  const prefix = `${policyName("agent", catalog)}-`;
  const known = [...ours.keys()]
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length));
  const classes = [...new Set([...agentClasses(catalog), ...known])];
  const { policies, roles, grants } = renderPolicies(catalog, classes, withheldPaths);
  const merge = (existing = ""): string => mergedBoundary(existing, catalog, options.prune);
  policies.set(BOUNDARY_POLICY, merge(installed.texts.get(BOUNDARY_POLICY)));

  const changes = await changesTo(client, installed, own, policies, roles);
  const hasMount = await client.withErrorContext("look for the proposals mount", () =>
    hasProposalsMount(client),
  );
  const otherNames = installed.catalogs().filter((name) => name !== own);
  const lanes = new Set(served.map((lane) => `${lane.id} ${dataPath(lane)}`));
  const hasSameLanes = (name: string): boolean => {
    const theirs = new Set(installed.lanesOf(name).map(({ id, path }) => `${id} ${path}`));
    return (
      [...theirs].filter((lane) => lanes.has(lane)).length > Math.min(theirs.size, lanes.size) / 2
    );
  };
  const plan = {
    changes,
    // Where the token cannot see whether the mount exists, try to create it only if other changes are due.
    needsMount: !(hasMount ?? changes.length === 0),
    newGrants: grants.filter(({ policy, rule }) => !rules.get(policy)?.[rule]),
    withheld,
    looksLikeAnother:
      laneIds.size > 0 &&
      served.length > 0 &&
      !served.some((lane) => laneIds.has(lane.id) || readable.has(dataPath(lane))),
    formerNames: otherNames.filter(hasSameLanes),
  };
  return {
    plan,
    claims: claimsIn(installed, own, withheldPaths),
    logins: classes.map((agentClass) => agentPolicies(catalog, agentClass)),
    async carryOut() {
      await changePolicies(client, changes, merge);
      if (plan.needsMount)
        await client.withErrorContext(`mount ${PROPOSALS_MOUNT}`, () =>
          createProposalsMount(client),
        );
    },
  };
}

function claimsIn(
  installed: InstalledPolicies,
  own: string,
  withheld: ReadonlySet<string>,
): PolicyClaims {
  const pathsClaimed = (isCounted: (catalog: string) => boolean): Set<string> =>
    new Set(installed.claims.filter(({ catalog }) => isCounted(catalog)).map(dataPath));
  const retired = pathsClaimed((catalog) => catalog === RETIRED);
  const heldByOthers = pathsClaimed((catalog) => catalog !== own && catalog !== RETIRED);
  const enforced = installed.enforcedFor(
    own,
    pathsClaimed((catalog) => catalog === own || catalog === RETIRED),
  );
  const otherNames = installed.catalogs().filter((name) => name !== own);
  const named = new Map(
    otherNames.map((name) => [
      proposalsFolder(name || undefined),
      new Set(installed.pathsOf(name)),
    ]),
  );
  return {
    isHeldByOthers: (ref) => heldByOthers.has(dataPath(ref)),
    isWithheld: (ref) => withheld.has(dataPath(ref)),
    isNamedBy: (folder, ref) => {
      const paths = [dataPath(ref), ...(hasVersions(ref) ? [kvPath(ref, "metadata")] : [])];
      return paths.some((path) => named.get(folder)?.has(path));
    },
    enforced: (ref) =>
      enforced[dataPath(ref)] ?? (retired.has(dataPath(ref)) ? { risk: "high" } : undefined),
  };
}

/** Takes away all that the catalog of this name was granted. */
export async function planRemoval(
  client: ServerClient,
  name: string,
  prune: boolean | undefined,
): Promise<PlannedRemoval> {
  const installed = await InstalledPolicies.read(client);
  const claims = installed.claims.filter(({ catalog }) => catalog === name);
  const merge = (existing = ""): string => boundaryWithout(existing, name, prune);
  const policies = new Map<string, string>();
  if (claims.length > 0) policies.set(BOUNDARY_POLICY, merge(installed.texts.get(BOUNDARY_POLICY)));
  const held = new Set(installed.claims.filter(({ catalog }) => catalog !== name).map(dataPath));
  // Roles go first. They are found through their policies, so a second attempt would miss one that was left.
  const changes = (await changesTo(client, installed, name, policies, new Map())).reverse();
  return {
    plan: { changes },
    carryOut: () => changePolicies(client, changes, merge),
    undenied: prune ? claims.filter((claim) => !held.has(dataPath(claim))) : [],
  };
}

/** What gives the catalog these policies and roles, and no others. */
async function changesTo(
  client: ServerClient,
  installed: InstalledPolicies,
  catalog: string,
  policies: ReadonlyMap<string, string>,
  roles: ReadonlyMap<string, RoleSettings>,
): Promise<PolicyChange[]> {
  const ours = installed.of(catalog);
  const policyChanges = [...new Set([...policies.keys(), ...ours.keys()])].map((name) => {
    const found = installed.texts.get(name);
    const wanted = policies.get(name);
    if (found === wanted) return [];
    const isOurs =
      name === BOUNDARY_POLICY ? found?.startsWith(WRITTEN_BY) === true : ours.has(name);
    return describeChange("policy", name, wanted, ruleLines(found), ruleLines(wanted), isOurs);
  });
  const roleChanges = await mapConcurrently(
    [...new Set([...roles.keys(), ...ours.keys()])],
    async (name) => {
      const found = await readRole(client, name);
      const wanted = roles.get(name);
      const before = found && settingLines(found, wanted ?? {});
      const after = wanted && settingLines(wanted, wanted);
      if (before?.join() === after?.join()) return [];
      const isOurs = ours.has(name) || String(found?.allowed_policies) === name;
      return describeChange("role", name, wanted, before, after, isOurs);
    },
  );
  return [...policyChanges, ...roleChanges].flat();
}

function describeChange(
  kind: PolicyChange["kind"],
  name: string,
  content: PolicyChange["content"],
  before: string[] | undefined,
  after: string[] | undefined,
  isOurs: boolean,
): PolicyChange {
  const had = new Set(before);
  const has = new Set(after);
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

function ruleLines(policy: string | undefined): string[] | undefined {
  return policy?.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line));
}

/** Only the settings that warden sets, and of those only what is not empty: the server omits some that are. */
function settingLines(role: RoleSettings, wanted: RoleSettings): string[] {
  const lines = Object.keys(wanted).map((key) => `${key} = ${JSON.stringify(role[key] ?? null)}`);
  return lines.filter((line) => !/ = (null|0|""|\[\])$/.test(line));
}
