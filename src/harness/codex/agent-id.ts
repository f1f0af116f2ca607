// Sets WARDEN_AGENT_ID in Codex's config.toml, and changes no other byte.
import { isDeepStrictEqual } from "node:util";
import { WardenError } from "../../model/errors.js";
import { ADDED_MARK, AGENT_ID, type VariableFormat } from "../harness-setup.js";
import { insertLine, removeLine } from "../lines.js";
import { merge, type Table, tableAt, valueAt } from "../routes/settings.js";
import { parseToml } from "./toml.js";

const TABLE = "shell_environment_policy";
const HEADER = `[${TABLE}.set] ${ADDED_MARK}`;

/** The parser's tables have no prototype, which would make them unequal to ours. */
const configIn = (text: string, file: string): Table =>
  structuredClone(parseToml(text, file, "correct it and run this again"));

/** Each way in which the setting could be added, since TOML has several ways to write one table. */
function candidateEdits(text: string, pair: string): string[] {
  const ends = (pattern: string): number[] =>
    [...text.matchAll(new RegExp(pattern, "g"))].map((match) => match.index + match[0].length);
  const below = (header: string, line: string): string[] =>
    ends(`\\[\\s*${header}\\s*\\].*(\\r?\\n|$)`).map((at) =>
      insertLine(text, `${line} ${ADDED_MARK}`, at),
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
      insertLine(text, `${TABLE}.set.${pair} ${ADDED_MARK}`, at),
    ),
    insertLine(insertLine(text, HEADER), `${pair} ${ADDED_MARK}`),
  ];
}

export const AGENT_ID_IN_TOML: VariableFormat = {
  add(text, id, file) {
    const config = configIn(text, file);
    if (valueAt(config, TABLE, "set", AGENT_ID) !== undefined) return text;
    const wanted = merge(config, { [TABLE]: { set: { [AGENT_ID]: id } } });
    const pair = `${AGENT_ID} = "${id}"`;
    const result = candidateEdits(text, pair).find((candidate) => {
      try {
        return isDeepStrictEqual(configIn(candidate, file), wanted);
      } catch {
        return false;
      }
    });
    if (result !== undefined) return result;
    const hint = `add ${pair} to ${TABLE}.set by hand`;
    throw new WardenError("guard", `cannot tell where ${AGENT_ID} goes in ${file}`, hint);
  },
  remove(text, id, file) {
    const pair = `${AGENT_ID} = "${id}"`;
    const rest = [pair, `set.${pair}`, `${TABLE}.set.${pair}`]
      .reduce((left, line) => removeLine(left, `${line} ${ADDED_MARK}`), text)
      .replace(new RegExp(`(?<=\\{) (set\\.)?${pair}(,| (?=\\s*\\}))`), "");
    if (rest === text) return text;
    // The header stays if the user has put variables of their own under it.
    const isEmpty = Object.keys(tableAt(configIn(rest, file), TABLE, "set")).length === 0;
    return isEmpty ? removeLine(rest, HEADER) : rest;
  },
};
