// A lane's `hosts` and `requests`, as the file may spell them.
import * as z from "zod/mini";
import { type ServedLane, variablesOf } from "../model/catalog/catalog.js";
import { HOST_FORMS, parseHost, REQUEST_RULE } from "../model/hosts/hosts.js";

const MOST_ENTRIES = 100;

function listOf(entry: z.ZodMiniString<string>): z.ZodMiniType<string[], string[]> {
  return z
    .array(entry)
    .check(
      z.minLength(1, "is empty"),
      z.maxLength(MOST_ENTRIES, `has over ${MOST_ENTRIES} entries`),
    );
}

const hostList = listOf(
  z.string().check(z.refine((text) => parseHost(text) !== undefined, `must each be ${HOST_FORMS}`)),
);

export const hostsSchema = z.union(
  [hostList, z.record(z.string(), hostList)],
  "must be a list, such as [api.example.com], or a list for each variable",
);

export const requestsSchema = listOf(
  z
    .string()
    .check(z.regex(REQUEST_RULE, "must each be a method and a path, such as GET /v1/charges*")),
);

/** What is wrong between these keys and the lane's others, if anything. */
export function hostsProblem(
  lane: ServedLane,
): [key: string, cause: string, hint: string] | undefined {
  const { hosts, requests } = lane;
  if (!hosts)
    return requests && ["requests", "requests needs hosts", "add `hosts`, or remove `requests`"];
  const fieldOf = new Map(variablesOf(lane));
  const isSecret = (variable: string): boolean =>
    !lane.public?.includes(fieldOf.get(variable) ?? "");
  const bound = Array.isArray(hosts) ? [...fieldOf.keys()].filter(isSecret) : Object.keys(hosts);
  if (bound.length === 0)
    return ["hosts", "hosts binds no variable", "name one that is not public, or remove `hosts`"];
  if (!bound.every((variable) => fieldOf.has(variable)))
    return [
      "hosts",
      "hosts names a variable that the lane does not set",
      "use the names in `env` or `files`",
    ];
  if (!bound.every(isSecret))
    return [
      "hosts",
      "hosts names a variable that is public",
      "take it out of `hosts` or out of `public`",
    ];
  return undefined;
}
