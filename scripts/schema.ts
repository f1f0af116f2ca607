// Writes catalog.schema.json from the zod schema: `npx tsx scripts/schema.ts`.
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { catalogSchema, laneSchema } from "../src/catalog/schema.js";

type Schema = z.core.JSONSchema.BaseSchema;

const CATALOG_KEYS: Record<keyof typeof catalogSchema.shape, string> = {
  version: "The format of this file: 1.",
  name: "Keeps catalogs apart on one server.",
  store: "openbao (the default; also speaks to Vault) or local.",
  project:
    "Keeps this project's values apart in the local store. Catalogs with the same one share theirs.",
  writes: "What happens to an agent's write. Default: conflicts.",
  lanes: "Each lane points at one secret, or at whoever serves it.",
};

const LANE_KEYS: Record<keyof typeof laneSchema.shape, string> = {
  id: "The lane's name in commands.",
  title: "What the secret is for. `warden find` searches it.",
  keywords: "Other words that someone might search for.",
  owner: "The team or person to ask.",
  risk: "A high lane (the default) is never printed to an agent.",
  engine: "kv2 (the default), kv1, or dynamic for leased credentials.",
  mount: "The store's mount. Default: secret.",
  path: "The secret's path on the mount.",
  params: "For a dynamic lane that issues on a POST, such as pki/issue/ROLE: what to send.",
  env: "Variable: field. Never a value.",
  files: "Variable: field, delivered as a private temporary file whose path is in the variable.",
  public: "Fields that are not secret: injected, not masked.",
  optional: "Variables that may have no value.",
  dotenv:
    "The dotenv file that the lane stands in for. A variable that the caller has set then wins.",
  stays: "Variables of that file that are no secrets, and that `warden import` leaves there.",
  extends: "A lane, or a list of them, whose variables it delivers too. This lane's own win.",
  hosts:
    "Where a value may be sent: a list for all secret variables, or one for each. Commands get a placeholder.",
  requests: "With hosts, the only HTTP requests that get the value, such as GET /v1/charges*.",
  commands: "The only programs that an agent may start with this lane.",
  agents: "The agent classes that may use it. Absent means all, [] none.",
  route: "Where to go for a secret that warden does not serve.",
  interim: "Served for now on behalf of its intended owner.",
  status: "A draft is listed and never delivered.",
  proposed: "Who added a draft, and why it waits. warden writes this.",
  writes: "A write policy narrower than the catalog's.",
  lock: "Who may write, how many must approve, and whether a checksum is required.",
};

/** warden reads every scalar as text and words in any case, while an editor sees typed YAML. */
function asEditorsSeeIt({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: z.core.$ZodTypes;
  jsonSchema: Schema;
}): void {
  const { def } = zodSchema._zod;
  const words = def.type === "pipe" ? (wordsOf(def.out) ?? wordsOf(def.in)) : wordsOf(zodSchema);
  if (words) {
    const spellings = words.flatMap((word) => [
      word,
      word.replace(/^./, (first) => first.toUpperCase()),
      word.toUpperCase(),
    ]);
    const typed = words
      .filter((word) => /^(true|false|\d+)$/.test(word))
      .map((word) => JSON.parse(word) as number | boolean);
    jsonSchema.enum = [...new Set([...typed, ...spellings])];
    delete jsonSchema.type;
    delete jsonSchema.const;
  } else if (jsonSchema.type === "string" && !jsonSchema.format) {
    const blank =
      jsonSchema.minLength === undefined && jsonSchema.pattern === undefined ? ["null"] : [];
    Object.assign(jsonSchema, { type: ["string", "number", "boolean", ...blank] });
    // Not every editor's regular expressions know Unicode classes.
    if (jsonSchema.pattern?.includes("\\p{")) jsonSchema.pattern = "^\\S+$";
  }
}

function wordsOf(schema: z.core.$ZodType): string[] | undefined {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "pipe") return wordsOf(def.out);
  if (def.type === "enum") return Object.keys(def.entries);
  return def.type === "literal" ? def.values.map(String) : undefined;
}

function describe(schema: Schema, descriptions: Record<string, string>): void {
  for (const [key, description] of Object.entries(descriptions))
    Object.assign(schema.properties?.[key] ?? {}, { description });
}

export function editorSchema(): Schema {
  const schema: Schema = z.toJSONSchema(catalogSchema, {
    target: "draft-7",
    io: "input",
    override: asEditorsSeeIt,
  });
  const lanes = schema.properties?.lanes as Schema;
  const lane = lanes.items as Schema;
  describe(schema, CATALOG_KEYS);
  describe(lane, LANE_KEYS);
  // What the parser checks after zod.
  Object.assign(lanes, { type: ["array", "null"] });
  const served = ["env", "files", "dotenv", "extends"].map((key) => ["path", key]);
  lane.anyOf = [...served, ["route"]].map((required) => ({ required }));
  return {
    title: "warden catalog",
    ...schema,
    patternProperties: { "^x-": {} },
    required: ["version", "lanes"],
  };
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) {
  writeFileSync(
    new URL("../catalog.schema.json", import.meta.url),
    `${JSON.stringify(editorSchema(), null, 2)}\n`,
  );
}
