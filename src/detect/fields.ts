// The fields of a document in JSON, YAML, dotenv, INI or TOML. A real YAML parser would cost more than the masker.
import { parseJson } from "../text/text.js";
import { type Found, secretsInProse } from "./find.js";
import { readsAsName, wordsOfName } from "./names.js";

export interface Field {
  /** Empty for text that no name explains. */
  name: string;
  value: string;
  /** The name of the object or section that it is in, if that says more than its own. */
  parent?: string;
}

const PEM = String.raw`-----BEGIN [A-Z ]{1,40}-----(?:[^-]|-(?!----))*-----END [A-Z ]{1,40}-----`;
const QUOTED = ['"', "'", "`"].map(
  (quote) => String.raw`${quote}(?:\\[^]|[^\\${quote}]){0,65536}${quote}`,
);
const NAME = String.raw`(?:(?:export|set|declare -x|-)[ \t]+)?["']?(?:[/@]\S{1,200}:)?([\w.-]{1,80})["']?`;
/** An assignment, or else any other line. The last line of base64 text has the look of an assignment. */
const STATEMENT = new RegExp(
  String.raw`^([ \t]*)(?:${NAME}(?:[ \t]*=(?!=?$)|:(?=[ \t]|$))[ \t]*(?:(${QUOTED.join("|")}),?(?=[ \t]*(?:[#;].*)?$)|(${PEM}|.*))|(${PEM}))?(.*)`,
  "gm",
);
/** A string and whether a colon follows it, a bracket, or a bare value. */
const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]|[^\s,"[\]{}]+/g;
/** What opens a block of text in YAML. */
const BLOCK = /^[|>][+-]?\d?$/;

export function fieldsInText(text: string): Field[] {
  return jsonFields(text.trim()) ?? lineFields(text);
}

/** Undefined if the text is not a JSON object or array. */
export function jsonFields(text: string): Field[] | undefined {
  if (!/^[[{]/.test(text) || parseJson(text) === undefined) return undefined;
  // Read from the text, since parsing rounds long numbers and drops repeated keys.
  const fields: Field[] = [];
  const path = [{ name: "", parent: "" }];
  let flag: string | undefined;
  for (const [token, string, colon] of text.matchAll(JSON_TOKEN)) {
    const value = string === undefined ? token : (parseJson(string) as string);
    const place = path.at(-1) ?? { name: "", parent: "" };
    if (token === "{") path.push({ name: "", parent: place.name });
    else if (token === "[") path.push(place);
    else if (token === "}" || token === "]") path.pop();
    else if (!colon)
      fields.push({ name: flag ?? place.name, value, parent: secretsParent(place.parent) });
    else if (readsAsName(value)) place.name = value;
    else {
      // A token can be a key, as in a map from API keys to their owners.
      place.name = "";
      fields.push({ name: "", value });
    }
    // In a list of arguments, `--password` names the item after it.
    flag = /^--[a-z][a-z-]*$/.test(value) && !colon ? value : undefined;
  }
  return fields;
}

function lineFields(text: string): Field[] {
  const fields: Field[] = [];
  const parents: { name: string; indent: number; isBlock: boolean }[] = [];
  const add = (name: string, written: string, parent?: string): void => {
    const [value = "", ...comment] = written.split(/(?:^|\s)#\s|\s#/);
    fields.push(
      { name, value: unquoted(value.trim()), parent },
      ...commentFields(comment.join(" ")),
    );
  };
  for (const statement of text.matchAll(STATEMENT)) {
    const [line, indent = "", name, quoted, bare = "", pem, rest = ""] = statement;
    const content = line.trim();
    if (content === "") continue;
    // An item of a list may stand as far left as its key.
    const depth = indent.length + (content.startsWith("-") ? 1 : 0);
    while ((parents.at(-1)?.indent ?? -1) >= depth) parents.pop();
    const parent = parents.at(-1);
    if (parent?.isBlock) fields.push({ name: parent.name, value: content });
    else if (/^[#;]/.test(content)) fields.push(...commentFields(content));
    else if (name === undefined || !readsAsName(name))
      add(parent?.name ?? "", pem ?? content.replace(/^- +/, ""));
    else if (quoted) {
      fields.push(
        { name, value: unquoted(quoted), parent: secretsParent(parent?.name) },
        ...commentFields(rest),
      );
    } else if (bare === "" || BLOCK.test(bare))
      parents.push({ name, indent: indent.length, isBlock: bare !== "" });
    else add(name, bare, secretsParent(parent?.name));
  }
  return fields;
}

/** A comment is prose, so only the secrets in it are fields. */
const commentFields = (comment: string): Field[] => secretsInProse(comment).map(asField);

export function asField({ name, value, by }: Found): Field {
  // Without its URL, a password needs a name to stay one.
  return { name: { name, login: "password", format: "" }[by], value };
}

/** Under `passwords`, the key `db` only says whose password it is. */
function secretsParent(name = ""): string | undefined {
  const lastWord = wordsOfName(name).at(-1) ?? "";
  return /^(?:passwords|secrets|tokens|credentials)$/.test(lastWord) ? name : undefined;
}

export function unquoted(value: string): string {
  const [, double, single, backticks] = /^(?:(".*")|'(.*)'|`(.*)`),?$/s.exec(value) ?? [];
  if (double === undefined) return single?.replaceAll("''", "'") ?? backticks ?? value;
  return (parseJson(double) as string | undefined) ?? double.slice(1, -1).replaceAll("\\n", "\n");
}
