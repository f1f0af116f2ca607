// What `warden env` hands over, and the fingerprints that mark it.
import { type NamedSecret, namedValues, type Secret } from "../../model/secret.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import type { Call } from "../call.js";
import type { FetchedValues } from "./layered.js";

/** A bound value needs its proxy, and a file needs removing, so both last only as long as a command. */
export function exportsOf(
  call: Call,
  fetched: readonly FetchedValues[],
): (NamedSecret & { lane: string; mark: string })[] {
  const leftOut: string[] = [];
  const exported = fetched.flatMap(({ lane, values, bound }) => {
    const variables = Object.entries(lane.env ?? {});
    const boundNames = variables.flatMap(([name, field]) =>
      bound?.bindings.has(field) ? name : [],
    );
    leftOut.push(
      ...boundNames.map((name) => `${name} (bound)`),
      ...Object.keys(lane.files ?? {}).map((name) => `${name} (a file)`),
    );
    return namedValues(lane.env, values).flatMap((value) =>
      boundNames.includes(value.name) ? [] : { ...value, lane: lane.id },
    );
  });
  if (leftOut.length > 0) call.note(`left out ${leftOut.join(", ")}; use \`warden run\` for that`);
  const marks = exportMarks(call, { values: exported.map(({ secret }) => secret) });
  return exported.map((value, at) => ({ ...value, mark: marks[at] ?? "" }));
}

/** The end of each value's fingerprint. */
export function exportMarks(call: Call, { values }: { values: Secret[] }): string[] {
  const fingerprintOf = fingerprinter(call);
  return values.map((value) => fingerprintOf(value).slice(-8));
}

export function fingerprint(call: Call, { value }: { value: Secret }): string {
  return fingerprinter(call)(value);
}
