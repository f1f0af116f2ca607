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
  /** What a lane that is there lacks. */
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
    if (
      values.get(field)?.value.equals(each.value) === false ||
      (!fields.has(each.name) && inUse.has(field))
    ) {
      const message = `${lane.id} would keep ${each.name} in one field with another variable`;
      throw new WardenError(
        "conflict",
        message,
        "use another lane, or give the variable its own field in the catalog",
      );
    }
    values.set(field, each);
  }
  const env = Object.fromEntries(
    given.filter(({ name }) => !fields.has(name)).map(({ name }) => [name, name]),
  );
  const opened = [...values].flatMap(([field, { isPublic }]) =>
    isPublic && !lane.public?.includes(field) && !(inUse.has(field) && hostsOf(lane, field))
      ? field
      : [],
  );
  const more: Additions = {
    ...(Object.keys(env).length > 0 && { env }),
    ...(opened.length > 0 && { public: opened }),
    ...(keys.dotenv !== undefined && lane.dotenv === undefined && { dotenv: keys.dotenv }),
    ...(keys.stays?.some((name) => !lane.stays?.includes(name)) && { stays: keys.stays }),
    ...(keys.extends && { extends: keys.extends }),
  };
  return Object.keys(more).length > 0
    ? { lane: { ...lane, ...keysWith(lane, more) }, values, more }
    : { lane, values };
}

type VariableKeys = Pick<
  ServedLane,
  "env" | "files" | "public" | "optional" | "dotenv" | "stays" | "extends" | "hosts" | "requests"
>;

/** The keys of a lane that change. */
export function keysWith(
  lane: ServedLane,
  { env, public: opened, optional, dotenv, stays, extends: bases }: Additions,
): VariableKeys {
  return {
    ...(env && { env: { ...lane.env, ...env } }),
    ...(opened && { public: [...new Set([...(lane.public ?? []), ...opened])] }),
    ...(optional && { optional: [...new Set([...(lane.optional ?? []), ...optional])] }),
    ...(dotenv && { dotenv }),
    ...(stays && { stays: [...new Set([...(lane.stays ?? []), ...stays])] }),
    ...(bases && { extends: bases.length > 1 ? bases : bases[0] }),
  };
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
