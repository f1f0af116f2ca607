// Values on their way into a lane, and what the catalog has to learn for them.
import { fieldsOf, hostsOf, type ServedLane, variablesOf } from "../model/catalog/catalog.js";
import { WardenError } from "../model/errors.js";
import type { Secret } from "../model/secret.js";
import type { YamlMapping } from "../yaml/render.js";

export interface NewValue {
  /** The variable. */
  name: string;
  value: Secret;
  isPublic?: boolean;
}

export interface LanePlan {
  /** As it will be. */
  lane: ServedLane;
  /** By field. */
  values: Map<string, NewValue>;
  /** A lane that is not in the catalog yet. */
  entry?: YamlMapping;
  /** What an existing lane has to gain. */
  more?: Additions;
}

export interface Additions {
  env?: Record<string, string>;
  public?: string[];
  optional?: string[];
  dotenv?: string;
  stays?: string[];
  extends?: string[];
}

/** A new variable's field has the same name. */
export function planForLane(
  lane: ServedLane,
  given: readonly NewValue[],
  keys: Additions = {},
): LanePlan {
  const fields = new Map(variablesOf(lane));
  const inUse = new Set(fieldsOf(lane));
  const values = new Map<string, NewValue>();
  for (const each of given) {
    const field = fields.get(each.name) ?? each.name;
    const differs = values.get(field)?.value.equals(each.value) === false;
    const isAnothersField = !fields.has(each.name) && inUse.has(field);
    if (differs || isAnothersField) {
      const message = `${lane.id} would keep ${each.name} in one field with another variable`;
      throw new WardenError(
        "conflict",
        message,
        "use another lane, or give the variable its own field in the catalog",
      );
    }
    values.set(field, each);
  }
  const newNames = given.map(({ name }) => name).filter((name) => !fields.has(name));
  const isBound = (field: string): boolean => inUse.has(field) && !!hostsOf(lane, field);
  const opened = [...values.keys()].filter(
    (field) => values.get(field)?.isPublic && !lane.public?.includes(field) && !isBound(field),
  );
  const more: Additions = {};
  if (newNames.length > 0) more.env = Object.fromEntries(newNames.map((name) => [name, name]));
  if (opened.length > 0) more.public = opened;
  if (keys.dotenv !== undefined && lane.dotenv === undefined) more.dotenv = keys.dotenv;
  if (keys.stays?.some((name) => !lane.stays?.includes(name))) more.stays = keys.stays;
  if (keys.extends) more.extends = keys.extends;
  return Object.keys(more).length > 0
    ? { lane: { ...lane, ...keysWith(lane, more) }, values, more }
    : { lane, values };
}

type VariableKeys = Pick<
  ServedLane,
  "env" | "files" | "public" | "optional" | "dotenv" | "stays" | "extends" | "hosts" | "requests"
>;

/** The keys of a lane that change. */
export function keysWith(lane: ServedLane, more: Additions): VariableKeys {
  const keys: VariableKeys = {};
  const join = (key: "public" | "optional" | "stays"): void => {
    if (more[key]) keys[key] = [...new Set([...(lane[key] ?? []), ...more[key]])];
  };
  if (more.env) keys.env = { ...lane.env, ...more.env };
  join("public");
  join("optional");
  if (more.dotenv) keys.dotenv = more.dotenv;
  join("stays");
  if (more.extends) keys.extends = more.extends.length > 1 ? more.extends : more.extends[0];
  return keys;
}

export function keysWithout(lane: ServedLane, variables: readonly string[]): VariableKeys {
  const kept = (map: Record<string, string> | undefined): Record<string, string> | undefined =>
    map && Object.fromEntries(Object.entries(map).filter(([name]) => !variables.includes(name)));
  const env = kept(lane.env);
  const files = kept(lane.files);
  const fields = fieldsOf({ ...lane, env, files });
  // A field stays bound while another variable has it.
  const bound = variablesOf({ ...lane, env, files }).flatMap(
    ([name, field]): [string, string[]][] => {
      const hosts = hostsOf(lane, field);
      return hosts ? [[name, [...new Set(hosts)]]] : [];
    },
  );
  const hosts = Array.isArray(lane.hosts) ? lane.hosts : Object.fromEntries(bound);
  return {
    ...(lane.hosts && (bound.length > 0 ? { hosts } : { hosts: undefined, requests: undefined })),
    env,
    files,
    public: lane.public?.filter((field) => fields.includes(field)),
    optional: lane.optional?.filter((name) => !variables.includes(name)),
  };
}
