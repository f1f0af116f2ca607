// WARDEN_AGENT_ID in TOML and dotenv files. A value that the user set is left alone.
import { isDeepStrictEqual } from "node:util";
import { parse, TomlError } from "smol-toml";
import { WardenError } from "../../model/errors.js";
import { insertLine, removeLine } from "../lines.js";

export const VARIABLE = "WARDEN_AGENT_ID";
const MARK = "# added by warden setup";

interface VariableFormat {
  /** The same text when the variable is set already. */
  add(text: string, id: string, file: string): string;
  remove(text: string, id: string, file: string): string;
}

export function formatOf(variableFile: string): VariableFormat {
  return variableFile.endsWith(".toml") ? tomlFormat : dotenvFormat;
}

const dotenvFormat: VariableFormat = {
  add: (text, id) =>
    new RegExp(`^\\s*(export\\s+)?${VARIABLE}\\s*=`, "m").test(text)
      ? text
      : insertLine(text, `${VARIABLE}=${id} ${MARK}`),
  remove: (text, id) => removeLine(text, `${VARIABLE}=${id} ${MARK}`),
};

const TABLE = "shell_environment_policy";
const HEADER = `[${TABLE}.set] ${MARK}`;

interface CodexConfig {
  [TABLE]?: { set?: Record<string, unknown> };
}

export function parseToml(text: string, file: string): CodexConfig {
  try {
    return structuredClone(parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" }));
  } catch (error) {
    const line = error instanceof TomlError ? error.line : 1;
    throw new WardenError(
      "guard",
      `${file}:${line}: invalid TOML`,
      "correct it and run this again",
    );
  }
}

/** Each way in which the setting could be added, since TOML has several ways to write one table. */
function candidateEdits(text: string, pair: string): string[] {
  const ends = (pattern: string): number[] =>
    [...text.matchAll(new RegExp(pattern, "g"))].map((match) => match.index + match[0].length);
  const below = (header: string, line: string): string[] =>
    ends(`\\[\\s*${header}\\s*\\].*(\\r?\\n|$)`).map((at) =>
      insertLine(text, `${line} ${MARK}`, at),
    );
  const within = (key: string, member: string): string[] =>
    ends(`\\b${key}\\s*=\\s*\\{`).map((at) => {
      const rest = text.slice(at);
      return `${text.slice(0, at)} ${member}${/^\s*\}/.test(rest) ? " " : ","}${rest}`;
    });
  return [
    ...below(`"?${TABLE}"?\\s*\\.\\s*"?set"?`, pair),
    ...within("set", pair),
    ...below(TABLE, `set.${pair}`),
    ...within(TABLE, `set.${pair}`),
    ...ends(`(?<=^|\\n)(?=${TABLE}\\.)`).map((at) =>
      insertLine(text, `${TABLE}.set.${pair} ${MARK}`, at),
    ),
    insertLine(insertLine(text, HEADER), `${pair} ${MARK}`),
  ];
}

const tomlFormat: VariableFormat = {
  add(text, id, file) {
    const config = parseToml(text, file);
    if (config[TABLE]?.set?.[VARIABLE] !== undefined) return text;
    const wanted = {
      ...config,
      [TABLE]: { ...config[TABLE], set: { ...config[TABLE]?.set, [VARIABLE]: id } },
    };
    const pair = `${VARIABLE} = "${id}"`;
    const result = candidateEdits(text, pair).find((candidate) => {
      try {
        return isDeepStrictEqual(parseToml(candidate, file), wanted);
      } catch {
        return false;
      }
    });
    if (result !== undefined) return result;
    const hint = `add ${pair} to ${TABLE}.set by hand`;
    throw new WardenError("guard", `cannot tell where ${VARIABLE} goes in ${file}`, hint);
  },
  remove(text, id, file) {
    const pair = `${VARIABLE} = "${id}"`;
    const rest = [pair, `set.${pair}`, `${TABLE}.set.${pair}`]
      .reduce((left, line) => removeLine(left, `${line} ${MARK}`), text)
      .replace(new RegExp(`(?<=\\{) (set\\.)?${pair}(,| (?=\\s*\\}))`), "");
    if (rest === text) return text;
    // The header stays if the user has put variables of their own under it.
    const isEmpty = Object.keys(parseToml(rest, file)[TABLE]?.set ?? {}).length === 0;
    return isEmpty ? removeLine(rest, HEADER) : rest;
  },
};
