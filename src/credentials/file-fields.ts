// The names and values in a file. Unlike `import`, this passes over no line for being odd or commented out.
import { isPlaceholder, isSample } from "../mask/examples.js";
import { type Field, jsonFields, unexplained, unquoted } from "../mask/fields.js";
import { tokensIn } from "../mask/token-formats.js";
import { looksRandom, readsAsKey } from "../mask/words.js";
import type { Format } from "./places.js";

const PEM = String.raw`-----BEGIN [A-Z ]{1,40}-----(?:[^-]|-(?!----))*-----END [A-Z ]{1,40}-----`;
const QUOTED = ['"', "'", "`"].map((quote) => String.raw`${quote}(?:\\[^]|[^\\${quote}]){0,65536}${quote}`);
const KEY = String.raw`(?:(?:export|set|declare -x|-)[ \t]+)?["']?(?:[/@]\S{1,200}:)?([\w.-]{1,80})["']?`;
/** An assignment as dotenv, INI, YAML, TOML and HCL write it, or else any other line. */
const STATEMENT = new RegExp(
  String.raw`^[ \t]*(?:[#;]+[ \t]*)?(?:${KEY}(?:[ \t]*=(?!=?$)|:[ \t])[ \t]*(?:(${QUOTED.join("|")}),?(?=[ \t]*(?:[#;].*)?$)|(${PEM}|.*))|(${PEM}))?(.*)`,
  "gm",
);

export function fieldsOf(text: string, format: Format): Field[] {
  const all = (pattern: RegExp, key?: string): Field[] =>
    Array.from(text.matchAll(pattern), ({ groups = {} }) => ({
      key: key ?? groups.key ?? "",
      value: unquoted(groups.value ?? ""),
    }));
  switch (format) {
    case "value":
      return [unexplained(text)];
    case "delivered":
      // A lane's variables are written in quotes, and an imported file's are mostly in capitals.
      return /^(?:export )?(?:\w+=["']|[A-Z][A-Z\d_]*=[^=\n])/m.test(text)
        ? statements(text)
        : [unexplained(text)];
    case "pem":
      return all(new RegExp(`(?<value>${PEM})`, "g"));
    case "netrc":
      return all(/(?:^|\s)password\s+(?<value>"[^"\n]*"|\S+)/g, "password");
    case "pgpass":
      return all(/^(?!#)(?:(?:\\.|[^\\:\n])*:){4}(?<value>.+)/gm, "password").map((field) => ({
        ...field,
        value: field.value.replace(/\\(.)/g, "$1"),
      }));
    case "xml":
      return all(/<(?<key>password|passphrase)>(?<value>[^<]+)/g);
    case "sqlite":
      return all(/"(?<key>\w{1,40})": ?(?<value>"[^"\0]{1,8192}")/g).concat(
        all(/(?<value>ya29\.[\w.-]{20,})/g, "access_token"),
      );
    case "settings":
      // Such a file may be large and change often, and hardly any of its values is worth judging.
      return fieldsOf(text, "fields").filter(({ value }) => /^(?:-----|(?:\w+ )?\S{8,}$)/.test(value));
    case "manifest": {
      const secrets = text.split(/^---.*/m).filter((document) => document.includes("kind: Secret\n"));
      const data = secrets.join("\n").match(/(?<=^(?:data|stringData):\n)(?:[ \t].*\n?|\n)+/gm) ?? [];
      const filled = statements(data.join("\n")).filter(
        ({ value }) => !isPlaceholder(value) && !value.includes("{{"),
      );
      return [
        ...filled.map((field) => ({ ...field, name: "password" })),
        ...fieldsOf(text, "tokens").filter(({ key }) => !key),
      ];
    }
    case "tokens": {
      // Web pages publish their access keys and JSON web tokens.
      const tokens = tokensIn(text).flatMap(({ kind, text: value }) =>
        value.length >= 20 && looksRandom(value) && !isSample(value) && !/access key|JSON/.test(kind)
          ? { key: "", name: "token", value }
          : [],
      );
      return tokens.length > 0 ? [...tokens, ...fieldsOf(text, "settings")] : [];
    }
    default:
      return jsonFields(text.trim()) ?? statements(text);
  }
}

function statements(text: string): Field[] {
  return [...text.matchAll(STATEMENT)].flatMap(([line, key, quoted, bare, pem, rest = ""]) => {
    if (pem) return [unexplained(pem)];
    if (key === undefined || !readsAsKey(key)) return wordsOf(line);
    const isIncidental = /^\s*[#;]/.test(line);
    if (quoted)
      return [
        { key, isIncidental, value: unquoted(quoted.replace(/^`|`$/g, "'")).replace(/\\n/g, "\n") },
        ...wordsOf(rest),
      ];
    const [value = "", ...comment] = (bare ?? "").split(/(?:^|\s)#\s|\s#/);
    return [{ key, isIncidental, value: value.replace(/^["']|["']$/g, "") }, ...wordsOf(comment.join(" "))];
  });
}

function wordsOf(line: string): Field[] {
  return (line.match(/[^\s"',]{16,}/g) ?? []).map(unexplained);
}
