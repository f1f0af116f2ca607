// Decides which lane gives each variable, where one lane extends another or the caller has set it.
import type { Caller } from "../../model/caller.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import { isPersonal } from "../../model/catalog/layers.js";
import { WardenError, withLaneInHint } from "../../model/errors.js";
import type { Fields, Secret } from "../../model/secret.js";
import type { Lease } from "../../model/source.js";
import { locate, type MissingSecret } from "../../model/store.js";
import type { BindingsInForce } from "../../rules/hosts.js";
import { isOptional } from "../../rules/personal.js";
import { commandToSupply } from "../../rules/variables.js";
import type { Store } from "../../stores/stores.js";
import { shellWord } from "../../text/text.js";
import { onlyFields } from "../fields.js";

/** Values as the store gave them. */
export interface FetchedValues {
  /** The lane, or what stands for one when the values come from a wrapping token. */
  lane: Pick<ServedLane, "id" | "env" | "files" | "dotenv">;
  /** The lane's own fields, and no other of the secret's. */
  values: Fields;
  /** Those of them that must be masked. */
  secretFields: Fields;
  version: number | undefined;
  storedAsHighRisk: boolean;
  /** For `--wrap`. */
  store: Store;
  /** The team gets the same values. */
  isShared: boolean;
  lease?: Lease;
  lacking?: Lacking;
  bound?: BindingsInForce;
  /** Absent where another read would take a lease or spend a token. */
  readAgain?: () => Promise<FetchedValues>;
}

/** Fields that were asked for and have no value. `absence` says why, if the whole secret is missing. */
interface Lacking {
  lane: ServedLane;
  fields: string[];
  absence?: MissingSecret;
}

/** A variable that keeps the caller's own value. `isPublic` describes the lane's value. */
export interface KeptVariable {
  name: string;
  isPublic: boolean;
}

interface Layered<T> {
  /** Each cut down to the variables that it gives. */
  layers: T[];
  keptFromCaller: KeptVariable[];
  missing: (Lacking & { variables: string[] })[];
  /** Optional, and given by no lane. Each person supplies their own. */
  unsupplied: { variable: string; lane: ServedLane }[];
}

/** `fetched` has the weakest lane first. If a lane lacks a required value, a weaker lane's is not used instead. */
export function layered<T extends FetchedValues>(
  fetched: readonly T[],
  callerHas: readonly string[] = [],
): Layered<T> {
  const settled = new Set<string>();
  const inherited = new Set(callerHas);
  const result: Layered<T> = { layers: [], keptFromCaller: [], missing: [], unsupplied: [] };
  const wanted = new Map<string, ServedLane>();
  for (const each of fetched.toReversed()) {
    const { lane, values, secretFields, lacking } = each;
    const missing = new Map<string, string>();
    const gives = ([variable, field]: [string, string]): boolean => {
      if (settled.has(variable)) return false;
      const isKept = lane.dotenv !== undefined && inherited.has(variable);
      if (isKept)
        result.keptFromCaller.push({
          name: variable,
          isPublic: values.has(field) && !secretFields.has(field),
        });
      else if (!values.has(field)) {
        if (!lacking?.fields.includes(field)) return false;
        if (isOptional(lacking.lane, variable)) {
          if (lane.dotenv && (isPersonal(lane) || !each.isShared))
            wanted.set(variable, lacking.lane);
          return false;
        }
        missing.set(variable, field);
      }
      settled.add(variable);
      return !isKept && values.has(field);
    };
    const env = Object.entries(lane.env ?? {}).filter(gives);
    const files = Object.entries(lane.files ?? {}).filter(gives);
    const given = new Set([...env, ...files].map(([, field]) => field));
    const cut = (all: Fields): Fields => onlyFields(all, (field) => given.has(field));
    result.layers.unshift({
      ...each,
      lane: { ...lane, env: Object.fromEntries(env), files: Object.fromEntries(files) },
      values: cut(values),
      secretFields: cut(secretFields),
    });
    if (lacking && missing.size > 0)
      result.missing.unshift({
        ...lacking,
        fields: [...new Set(missing.values())],
        variables: [...missing.keys()],
      });
  }
  for (const [variable, lane] of wanted)
    if (!settled.has(variable)) result.unsupplied.push({ variable, lane });
  return result;
}

/** One error that names every missing variable. */
export function missingValues(caller: Caller, missing: Layered<unknown>["missing"]): WardenError {
  const causes = missing.map(({ lane, variables, fields, absence }) => {
    const why =
      absence?.message ??
      (lane.dotenv ? `lane ${lane.id}` : `${locate(lane)} has no field ${fields.join(", ")}`);
    return `${variables.join(", ")} (${why})`;
  });
  const message = `no value for ${causes.join("; ")}`;
  const [{ lane, variables, fields, absence }] = missing as [(typeof missing)[number]];
  if (absence && (absence.version > 0 || !lane.dotenv))
    return withLaneInHint(new WardenError("missing", message, absence.hint), lane);
  const hint = lane.dotenv
    ? commandToSupply(caller, lane, variables[0] ?? "")
    : `store it with \`warden put ${shellWord(lane.id)} --field ${shellWord(fields[0] ?? "")}\`, or correct the lane`;
  return new WardenError("missing", message, hint);
}

/** Merges the layers into the last lane. Fields from the other lanes are named after their variables. */
export function flattened(
  layers: readonly FetchedValues[],
): Pick<FetchedValues, "lane" | "values"> {
  const top = layers.at(-1) as FetchedValues;
  const env = new Map<string, string>();
  const values = new Map<string, Secret>();
  for (const { lane, values: own } of layers.slice(0, -1))
    for (const [variable, field] of Object.entries({ ...lane.env, ...lane.files })) {
      const name = top.values.has(variable) ? `${lane.id}/${variable}` : variable;
      env.set(variable, name);
      values.set(name, own.get(field) as Secret);
    }
  const lane = { ...top.lane, env: { ...Object.fromEntries(env), ...top.lane.env } };
  return { lane, values: new Map([...values, ...top.values]) };
}

export function describeUnsupplied(unsupplied: Layered<unknown>["unsupplied"]): string {
  const names = unsupplied.map(({ variable }) => variable).join(", ");
  return `you have no value of your own for ${names}; \`warden set\` asks a person for it`;
}
