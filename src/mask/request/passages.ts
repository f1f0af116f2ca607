// Divides a request into passages: a block of a turn, a tool's definition, a system prompt. A passage is
// masked once, and recognised when it is sent again.
import { hash } from "node:crypto";
import type { JsonNode, JsonTree } from "./json-tree.js";
import { ATTACHMENTS, isModelsTurn, isThinking, KEYWORD, type Role, roleOf } from "./protocol.js";

/** A string or number to mask. */
export interface Place {
  node: JsonNode;
  /** Where the string is base64: the block that holds it, and what to put there instead. */
  attachment?: { block: JsonNode; standIn: (notice: string) => string };
}

export interface Passage {
  places: Place[];
  /** Its ids and places as they are written, without the structure, which harnesses rearrange. */
  content: string;
  /** A digest of that and of all before it in the same list, so a new turn never passes for an old one. */
  digest: string;
}

const ATTACHMENT_KEYS = new Set(ATTACHMENTS.map(({ path }) => path[0]));

export const digestOf = (text: string): string => hash("sha256", text, "base64");

export function passagesOf(tree: JsonTree): Passage[] {
  const passages: Passage[] = [];
  const encoded = new Set<JsonNode>();
  // With this the provider holds the earlier turns, and the list has only new ones.
  const origin = tree.word(tree.member(tree.root, "previous_response_id"));
  let places: Place[] = [];
  let content = "";
  let digest = origin;

  function note(node: JsonNode): void {
    content += `${tree.raw(node)},`;
  }

  function add(place: Place): void {
    places.push(place);
    content += place.attachment ? "@" : "=";
    note(place.node);
  }

  function endPassage(): void {
    if (places.length === 0) return;
    digest = digestOf(digest + content);
    passages.push({ places, content, digest });
    places = [];
    content = "";
  }

  function visit(node: JsonNode, role: Role, parent: Role): void {
    if (role === "kept" || "tfn".includes(node.opener)) return;
    if (role === "id") note(node);
    else if (node.opener === "[") for (const item of node.children ?? []) visit(item, role, parent);
    else if (node.opener === "{") visitTagged(node, role, parent);
    else if (role !== "word" || !KEYWORD.test(tree.word(node))) add({ node });
    if (role === "turn" || role === "block" || role === "part" || role === "tool") endPassage();
  }

  function visitTagged(node: JsonNode, role: Role, parent: Role): void {
    const wordAt = (key: string): string => tree.word(tree.member(node, key));
    if (role === "opaque" || (role === "turn" && isModelsTurn(wordAt("role"), wordAt("type")))) {
      if (!isThinking(wordAt("type"), tree.member(node, "thought")?.opener === "t"))
        visitObject(node, "opaque", parent);
    }
    // Where blocks may stand, so may a tool's structured result.
    else
      visitObject(node, role === "block" && !KEYWORD.test(wordAt("type")) ? "data" : role, parent);
  }

  function visitObject(node: JsonNode, role: Role, parent: Role): void {
    const attached =
      role === "block" || role === "part" ? attachmentIn(tree, node, parent) : undefined;
    if (attached) {
      add(attached);
      encoded.add(attached.node);
    }
    for (const child of node.children ?? []) {
      const key = child.name;
      const childRole = roleOf(role, key);
      const isListed = childRole !== "data" && role !== "schemas";
      if (role === "request") {
        content = "";
        digest = origin + key;
      }
      if (child.key && !isListed && (role === "data" || !KEYWORD.test(key)))
        add({ node: child.key });
      if (!encoded.has(child)) visit(child, childRole, role);
      if (role === "request") endPassage();
    }
  }

  visit(tree.root, "request", "request");
  endPassage();
  return passages;
}

function attachmentIn(tree: JsonTree, block: JsonNode, parent: Role): Place | undefined {
  // Most blocks are text, and every request has them all looked at again.
  if (!block.children?.some(({ name }) => ATTACHMENT_KEYS.has(name))) return undefined;
  if (tree.word(tree.member(tree.member(block, "source"), "type")) === "text") return undefined;
  for (const { path, textType: type, isUrl } of ATTACHMENTS) {
    const node = path.reduce<JsonNode | undefined>((at, key) => tree.member(at, key), block);
    if (node?.opener !== '"' || (isUrl && !tree.text.startsWith('"data:', node.start))) continue;
    const standIn = (text: string): string => {
      // The parts of a Gemini function's response can only be attachments.
      const inlineData = { mimeType: "text/plain", data: Buffer.from(text).toString("base64") };
      const written = JSON.stringify(parent === "result" ? { inlineData } : { type, text });
      const cache = tree.member(block, "cache_control");
      return cache ? `${written.slice(0, -1)},"cache_control":${tree.raw(cache)}}` : written;
    };
    return { node, attachment: { block, standIn } };
  }
  return undefined;
}
