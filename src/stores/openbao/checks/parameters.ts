// Whether a policy lets a lane's `params` through.
import { parseJson } from "../../../text/text.js";

interface ParameterRule {
  allowed_parameters?: Record<string, unknown[] | undefined>;
  denied_parameters?: Record<string, unknown[] | undefined>;
  required_parameters?: string[];
}

/** From a policy that warden wrote, where each rule is one line. */
export function parameterRuleIn(policy: string, path: string): ParameterRule | undefined {
  const start = `path ${JSON.stringify(path)} `;
  const body =
    policy
      .split("\n")
      .find((line) => line.startsWith(start))
      ?.slice(start.length) ?? "";
  const asJson = (word: string): string =>
    word === "=" ? ":" : word.startsWith('"') ? word : `"${word}"`;
  return parseJson(body.replace(/"(?:[^"\\]|\\.)*"|\w+|=/g, asJson)) as ParameterRule | undefined;
}

export function allowsParameters(
  rule: ParameterRule | undefined,
  params: Readonly<Record<string, string>>,
): boolean {
  const {
    allowed_parameters: allowed,
    denied_parameters: denied = {},
    required_parameters: required = [],
  } = rule ?? {};
  const isListed = (lists: NonNullable<typeof allowed>, name: string, value: string): boolean => {
    const list = lists[name] ?? lists["*"];
    return (
      list !== undefined &&
      (list.length === 0 || list.some((pattern) => matches(String(pattern), value)))
    );
  };
  return (
    required.every((name) => Object.hasOwn(params, name)) &&
    Object.entries(params).every(
      ([name, value]) =>
        !isListed(denied, name, value) && (!allowed || isListed(allowed, name, value)),
    )
  );
}

/** A `*` counts only at either end. */
function matches(pattern: string, value: string): boolean {
  const [, before, text = "", after] = /^(\*?)(.*?)(\*?)$/s.exec(pattern) ?? [];
  if (before && after) return value.includes(text);
  if (before) return value.endsWith(text);
  return after ? value.startsWith(text) : value === text;
}
