import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { kindOfName } from "../../src/detect/names.js";
import { isPassphrase } from "../../src/detect/words.js";
import { filledIn, labelled } from "./labelled.js";
import { finderOf, longestShown, mask, maskChunks } from "../mask/support.js";

const WORDS = "orange tiger lamp river velvet anchor tissue border noble crisp gadget swamp".split(
  " ",
);
const HOST = "db.internal.example.com";
const json = JSON.stringify;
const hex = (text: string) => Buffer.from(text).toString("hex");

const secrets = fc.oneof(
  fc
    .tuple(
      fc.constantFrom(
        "<alnum:12>",
        "<alnum:20>",
        "<hex:32>",
        "<base64url:43>",
        "<uuid>",
        "demo_<alnum:30>",
        "<alnum:4>#<alnum:4>$<alnum:4>!<alnum:4>",
        "<alnum:5>@<alnum:5>*<alnum:5>",
      ),
      fc.nat(),
    )
    .map(([template, seed]) => filledIn(template, seed)),
  fc.shuffledSubarray(WORDS, { minLength: 4, maxLength: 5 }).map((words) => words.join("-")),
);
/** The names of settings are the likeliest to let a secret through. */
const keys = fc.oneof(
  fc.constantFrom(...labelled("settings").flatMap(({ name }) => (name.includes(" ") ? [] : name))),
  fc.constantFrom("bitbucket", "prod", "password", "x", "name", "id", "url"),
);

type Container = (key: string, value: string) => string;
const DOCUMENTS: Record<string, Container> = {
  JSON: (key, value) => json({ host: HOST, [key]: value, token: "another-secret-1" }),
  "nested JSON": (key, value) => json({ servers: [{ host: HOST, [key]: [value] }] }, null, 2),
  YAML: (key, value) => stringify({ app: { host: HOST }, more: { [key]: value } }),
};
const LINES: Record<string, Container> = {
  dotenv: (key, value) => `APP_HOST=${HOST}\n${key}=${value}\n`,
  INI: (key, value) => `[app]\nhost = ${HOST}\n${key} = "${value}"\n`,
  "ADO.NET": (key, value) => `Server=${HOST};${key}=${value};Encrypt=true`,
  JDBC: (key, value) => `jdbc:sqlserver://${HOST}:1433;${key}=${value};user=app`,
  libpq: (key, value) => `host=${HOST} ${key}=${value} port=5432`,
  query: (key, value) => `https://${HOST}/v1?${key}=${value}&port=5432`,
  "list of URLs": (_, value) =>
    `redis://:first-secret@cache:6379,postgres://app:${value}@${HOST}/shop`,
  arguments: (key, value) => `--host ${HOST} --${key.toLowerCase()}=${value} --verbose`,
  "array of arguments": (_, value) => json(["--host", HOST, "--key", value]),
};
const WRAPPERS: Record<string, (text: string) => string> = {
  base64: btoa,
  hex,
  "a JSON string": (text) => json({ config: text }),
  "a Kubernetes secret": (text) => stringify({ kind: "Secret", data: { config: btoa(text) } }),
};
const RENDERINGS: Record<string, (text: string) => string> = {
  plain: String,
  "upper case": (text) => text.toUpperCase(),
  base64: btoa,
  "base64 twice": (text) => btoa(`{"auth":"${btoa(`ci:${text}`)}"}`).slice(20, -8),
  hex,
  decimal: (text) => Buffer.from(text).join(", "),
};
const CONTAINERS = { ...DOCUMENTS, ...LINES };
const nameIn = (table: object) => fc.constantFrom(...Object.keys(table));

test("a secret never shows, under any key and in any container", () => {
  const wrappers = fc.array(nameIn(WRAPPERS), { maxLength: 2 });
  const property = fc.property(
    secrets,
    keys,
    nameIn(CONTAINERS),
    wrappers,
    (secret, key, kind, around) => {
      // Under a setting's name, words are a name. Under an id's, anything is an id.
      fc.pre(
        kindOfName(key) !== "public" && !(kindOfName(key) === "setting" && isPassphrase(secret)),
      );
      const document = CONTAINERS[kind](key, secret);
      const stored = around.reduce((text, wrapper) => WRAPPERS[wrapper](text), document);
      const finder = finderOf(stored);
      const shown = (output: string, hidden: string) =>
        longestShown(maskChunks(finder, [output]), hidden).length;
      expect(maskChunks(finder, [document]).toString()).not.toContain(secret.slice(0, 8));
      for (const [name, render] of Object.entries(RENDERINGS))
        expect(shown(`(${render(secret)})`, render(secret)), name).toBeLessThan(8);
    },
  );
  fc.assert(property, { seed: 20_270_102, numRuns: 400 });
});

test.each(Object.entries(CONTAINERS))("the host in %s stays readable", (_, container) => {
  const text = `connected to ${HOST}:5432`;
  expect(mask(text, container("password", filledIn("<alnum:20>")))).toBe(text);
});
