import { isCollection, isMap, isPair, isScalar, isSeq } from "yaml";
import {
  basesOf,
  type Catalog,
  isServed,
  type Lane,
  type ServedLane,
} from "../model/catalog/catalog.js";
import { YamlFile } from "../yaml/file.js";
import { spreadHighRisk, toLane } from "./entry.js";
import { catalogSchema, laneSchema } from "./schema.js";

const KNOWN_KEYS = [...Object.keys(catalogSchema.shape), ...Object.keys(laneSchema.shape)];

export interface ParsedCatalog {
  catalog: Catalog;
  /** How far lanes are indented, if their list ends the file, so that text added at the end joins it. */
  appendIndent: number | undefined;
}

export function parseSource(bytes: Uint8Array, file: string): ParsedCatalog {
  return parseYaml(new YamlFile(bytes, file, "catalog"));
}

export function parseYaml(yaml: YamlFile): ParsedCatalog {
  const catalog = catalogAsWritten(yaml);
  spreadHighRisk(catalog.lanes);
  return { catalog, appendIndent: appendIndent(yaml) };
}

function appendIndent(yaml: YamlFile): number | undefined {
  const { contents, directives } = yaml.document;
  const lanes = yaml.document.get("lanes");
  const endsFile =
    isMap(contents) &&
    contents.items.at(-1)?.value === lanes &&
    !directives.docEnd &&
    !/^---/m.test(yaml.text.slice(contents.range[0]));
  return endsFile && isSeq(lanes) && !lanes.flow ? yaml.columnOf(lanes.range?.[0] ?? 0) : undefined;
}

function holdsAnchor(node: unknown): boolean {
  if (isPair(node)) return holdsAnchor(node.value);
  if (isCollection(node)) return node.anchor !== undefined || node.items.some(holdsAnchor);
  return isScalar(node) && node.anchor !== undefined;
}

/** The catalog with each lane's own `risk`, before a high lane raises the others on its secret. */
export function catalogAsWritten(yaml: YamlFile): Catalog {
  const content = yaml.content();
  if (content === "")
    throw yaml.problem([], "the file is empty", "delete it, then run `warden init`");
  if (typeof content !== "object" || content === null || !("lanes" in content)) {
    const hint = "if another tool owns this file, name warden's with --catalog or WARDEN_CATALOG";
    throw yaml.problem([], "this is not a warden catalog: it has no `lanes`", hint);
  }
  // As in a Compose file, a key that starts with x- may hold anchors. One with no anchor is left
  // in, so that it is reported as unknown.
  for (const key of Object.keys(content))
    if (key.startsWith("x-") && holdsAnchor(yaml.document.get(key, true)))
      Reflect.deleteProperty(content, key);
  if (content.lanes === "") content.lanes = [];
  const {
    name,
    store,
    project,
    writes,
    lanes: entries,
  } = yaml.validate(catalogSchema, content, KNOWN_KEYS);
  const firstUse = new Map<string, number>();
  const lanes = entries.map((entry, index) => {
    const problem = (key: string, cause: string, hint: string): Error =>
      yaml.problem(["lanes", index, key], cause, hint);
    const earlier = firstUse.get(entry.id);
    if (earlier !== undefined) {
      const cause = `duplicate id: line ${yaml.lineOf(["lanes", earlier])} has it too`;
      throw problem("id", cause, "give each lane its own id");
    }
    firstUse.set(entry.id, index);
    return toLane(entry, store, problem);
  });
  checkBases(yaml, lanes);
  return { file: yaml.file, name, store, project, writes, lanes };
}

const MOST_LAYERS = 16;

/** A circle of `extends` is deeper than any limit, so the limit on depth also finds circles. */
function checkBases(yaml: YamlFile, lanes: readonly Lane[]): void {
  const served = new Map(lanes.filter(isServed).map((lane) => [lane.id, lane]));
  const depths = new Map<ServedLane, number>();
  const problem = (lane: Lane, cause: string, hint: string): Error =>
    yaml.problem(["lanes", lanes.indexOf(lane), "extends"], cause, hint);
  const depthOf = (lane: ServedLane, above: number): number => {
    const known = depths.get(lane);
    if (above + (known ?? 1) > MOST_LAYERS) {
      const cause = `extends goes in a circle, or is over ${MOST_LAYERS} lanes deep`;
      throw problem(lane, cause, "let it end at a lane that extends none");
    }
    if (known !== undefined) return known;
    let depth = 1;
    for (const id of basesOf(lane)) {
      const base = served.get(id);
      if (!base) throw problem(lane, "extends names no served lane", "give a lane's id");
      depth = Math.max(depth, 1 + depthOf(base, above + 1));
    }
    depths.set(lane, depth);
    return depth;
  };
  for (const lane of served.values()) if (lane.extends) depthOf(lane, 0);
}
