// The secrets in a file of each format, and in the environment. No line is passed over for being odd or commented out.
import { asField, type Field, fieldsInText, unquoted } from "../detect/fields.js";
import { findSecrets } from "../detect/find.js";
import { isSecret } from "../detect/is-secret.js";
import { defaultsIn } from "../detect/references.js";
import { isTemplateValue, isSample } from "../detect/stand-ins.js";
import { looksRandom } from "../detect/words.js";
import type { Env } from "../os/folders.js";
import type { Format } from "./places.js";

/** Shells, desktops and warden itself fill these with ids and state, whatever their names and looks say. */
const AMBIENT =
  /^(?:WARDEN_SESSION\w*|\w*SESSION_?ID|(?:WT|ATUIN|DESKTOP|GDM|XDG|DBUS|STARSHIP|KDE|TERM|ITERM)_?SESSION\w*|SESSION_MANAGER|_*(?:DIRENV|MISE|P9K|CF|fish)_\w+|BASH_FUNC_.*|GIT_CONFIG_KEY_\d+|\w*COLORS?|LESS_\w+|PS\d|R?PROMPT\w*|\w*COMMIT_(?:MESSAGE|TITLE|DESCRIPTION)|HOSTNAME)$/;

export function secretsOfVariables(env: Env): Field[] {
  return Object.entries(env)
    .map(([name, value = ""]) => ({ name, value }))
    .filter((field) => !AMBIENT.test(field.name) && isSecret(field));
}

export function secretsOfFile(text: string, format: Format): Field[] {
  const matching = (pattern: RegExp): Field[] =>
    Array.from(text.matchAll(pattern), ([, value = ""]) => ({
      name: "password",
      value: unquoted(value),
    }));
  switch (format) {
    case "value":
      return [{ name: "", value: text }];
    case "delivered":
      // A lane's variables are written in quotes, and an imported file's are mostly in capitals.
      return /^(?:export )?(?:\w+=["']|[A-Z][A-Z\d_]*=[^=\n])/m.test(text)
        ? fieldsInText(text)
        : [{ name: "", value: text }];
    case "netrc":
      return matching(/(?:^|\s)password\s+("[^"\n]*"|\S+)/g);
    case "pgpass":
      return matching(/^(?!#)(?:(?:\\.|[^\\:\n])*:){4}(.+)/gm).map(({ name, value }) => ({
        name,
        value: value.replace(/\\(.)/g, "$1"),
      }));
    case "xml":
      return matching(/<pass(?:word|phrase)>([^<]+)/g).filter(isSecret);
    case "example":
      return findSecrets(text)
        .map(asField)
        .filter(({ value }) => looksRandom(value) && !isSample(value) && !isTemplateValue(value));
    case "settings":
    case "unnamed":
      return findSecrets(text).map(asField);
    case "dotenv":
    case "fields":
      return fieldsInText(text).flatMap((field) => {
        const [fallback] = /^\$\{[^}]*\}$/.test(field.value) ? defaultsIn(field.value) : [];
        return [{ ...field, value: fallback?.value ?? field.value }].filter(isSecret);
      });
  }
}
