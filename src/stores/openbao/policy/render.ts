import {
  type Catalog,
  groupBySecret,
  type ServedLane,
  servedLanes,
} from "../../../model/catalog/catalog.js";
import { dataPath, locate, proposalsFolder } from "../../../model/store.js";
import { writePolicyFor } from "../../../rules/writes.js";
import { nameOfSecret } from "../../ledger/records.js";
import {
  agentClasses,
  BOUNDARY_POLICY,
  engineRolePath,
  MANY_SECRETS,
  policyName,
  publicFieldPath,
  readingRole,
  type RoleKind,
} from "../access/names.js";
import { claimsOf, renderBoundary, WRITTEN_BY } from "./denies.js";
import { parameterRules, readTemplate, renderTemplate, type TemplateRow } from "./template.js";

export type RoleSettings = Readonly<Record<string, string | number | boolean | string[] | null>>;

/** One way in which a policy lets agents reach a secret. */
export interface PolicyGrant {
  policy: string;
  /** The path of the rule that gives it. */
  rule: string;
  secret: string;
  agentClass: string | undefined;
  how: string;
}

interface RenderedPolicies {
  policies: Map<string, string>;
  roles: Map<string, RoleSettings>;
  grants: PolicyGrant[];
}

export function headerFor({ name }: Pick<Catalog, "name">): string {
  return `${WRITTEN_BY}, format 1, for ${name === undefined ? "the catalog with no name" : `catalog ${name}`}.`;
}

/** The name of the catalog that warden wrote a policy for: "" for one with none, and undefined for any other policy. */
export function catalogOf(policy: string): string | undefined {
  const name = /^.*, for catalog (\S+)\.\n/.exec(policy)?.[1];
  return policy.startsWith(`${headerFor({ name })}\n`) ? (name ?? "") : undefined;
}

/** Everything that the store needs for this catalog. The same lanes in any order give the same bytes. */
export function renderPolicies(
  catalog: Catalog,
  classes = agentClasses(catalog),
  withheldPaths?: ReadonlySet<string>,
): RenderedPolicies {
  const rendered: RenderedPolicies = {
    policies: new Map([[BOUNDARY_POLICY, renderBoundary(claimsOf(catalog))]]),
    roles: new Map(),
    grants: [],
  };
  const served = servedLanes(catalog);
  const granted = served.filter(
    (lane) => lane.status !== "draft" && !withheldPaths?.has(dataPath(lane)),
  );
  for (const agentClass of classes) {
    const lanes = granted.filter(
      ({ agents }) => !agents || (agentClass !== undefined && agents.includes(agentClass)),
    );
    renderClass(rendered, catalog, agentClass, lanes);
  }
  const metadata = renderTemplate("warden-metadata", { kv2: rows(served.filter(isKv2)) });
  rendered.policies.set(policyName("metadata", catalog), `${headerFor(catalog)}\n${metadata}`);
  return rendered;
}

function renderClass(
  { policies, roles, grants }: RenderedPolicies,
  catalog: Catalog,
  agentClass: string | undefined,
  lanes: readonly ServedLane[],
): void {
  const nameOf = (kind: RoleKind | "agent"): string => policyName(kind, catalog, agentClass);
  const addPolicy = (kind: RoleKind | "agent", sections: Record<string, TemplateRow[]>): void => {
    policies.set(
      nameOf(kind),
      `${headerFor(catalog)}\n${renderTemplate(`warden-${kind}`, sections)}`,
    );
  };
  const mintableRoles: TemplateRow[] = [];
  const addRole = (kind: RoleKind, sections: Record<string, TemplateRow[]>): void => {
    if (kind !== "delivery" && Object.values(sections).every((section) => section.length === 0))
      return;
    addPolicy(kind, sections);
    const template = kind === "lease" || kind === "report" ? kind : "single-use";
    roles.set(nameOf(kind), roleFrom(template, [nameOf(kind)]));
    mintableRoles.push({ role: nameOf(kind) });
  };
  const grant = (
    kind: RoleKind | "agent",
    lane: ServedLane,
    how: string,
    rule = dataPath(lane),
  ): void => {
    grants.push({ policy: nameOf(kind), rule, secret: locate(lane), agentClass, how });
  };

  const stored = lanes.filter((lane) => !isDynamic(lane));
  const kv2 = rows(lanes.filter(isKv2));
  const writes = writePolicies(catalog);
  const withWrites = (policy: string): ServedLane[] =>
    stored.filter((lane) => writes.get(locate(lane)) === policy);
  addRole("delivery", { secret: rows(stored), fields: stored.length > MANY_SECRETS ? [] : kv2 });
  const dynamic = lanes.filter(isDynamic);
  addRole("lease", {
    secret: rows(dynamic.filter(isRead)),
    issued: issuedRows(dynamic),
    leased: rows(dynamic),
  });
  addRole("mark", { kv2 });
  if (stored.length > MANY_SECRETS) addRole("report", { kv2 });
  addRole("write", {
    conflicts: rows(withWrites("conflicts")),
    open: rows(withWrites("open")),
    deletable: withWrites("open")
      .filter(isKv2)
      .map((lane) => ({ mount: lane.mount, path: lane.path, record: nameOfSecret(lane) })),
  });

  const low = lanes.filter(({ risk }) => risk === "low");
  const publicFields = lanes.flatMap((lane) =>
    (lane.public ?? []).map((field) => ({ lane, field, rule: publicFieldPath(lane, field) })),
  );
  addPolicy("agent", {
    low: rows(low.filter(isRead)),
    issued: issuedRows(low),
    settings: lanes.flatMap((lane) => {
      const path = isKv2(lane) ? `${lane.mount}/config` : isDynamic(lane) && engineRolePath(lane);
      return path ? { "settings path": path } : [];
    }),
    catalog: [{ folder: proposalsFolder(catalog.name) }],
    leased: rows(low.filter(isDynamic)),
    kv2,
    role: mintableRoles,
    proposals:
      withWrites("locked").length < stored.length
        ? [{ folder: proposalsFolder(catalog.name) }]
        : [],
    public: publicFields.map(({ rule }) => ({ "public field path": rule })),
  });

  for (const lane of lanes) grant(readingRole(lane), lane, "by masked delivery");
  for (const lane of low) grant("agent", lane, "printed, as low risk");
  for (const { lane, field, rule } of publicFields)
    grant("agent", lane, `field ${field} unmasked, as public`, rule);
}

function roleFrom(template: string, policies: string[]): RoleSettings {
  const settings = JSON.parse(readTemplate(`${template}-role.json`)) as RoleSettings;
  return { ...settings, allowed_policies: policies };
}

const isKv2 = ({ engine }: ServedLane): boolean => engine === "kv2";
const isDynamic = ({ engine }: ServedLane): boolean => engine === "dynamic";

const isRead = ({ params }: ServedLane): boolean => !params;

function issuedRows(lanes: readonly ServedLane[]): TemplateRow[] {
  return [...groupBySecret(lanes.filter(({ params }) => params)).values()].flatMap((group) => {
    const parameters = parameterRules(group.map(({ params = {} }) => params));
    return rows(group).map((row) => ({ ...row, parameters }));
  });
}

function rows(lanes: readonly ServedLane[]): TemplateRow[] {
  return lanes.map((lane) => ({
    mount: lane.mount,
    path: lane.path,
    "data path": dataPath(lane),
    lane: lane.id,
  }));
}

/** Each secret's write policy, worked out among its own lanes so that the cost stays linear. */
function writePolicies(catalog: Catalog): Map<string, string> {
  const bySecret = groupBySecret(servedLanes(catalog));
  return new Map(
    [...bySecret].map(([secret, lanes]) => [
      secret,
      writePolicyFor({ ...catalog, lanes }, lanes[0]),
    ]),
  );
}
