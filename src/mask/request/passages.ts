// Divides a request into passages: a block of a turn, a tool's definition, a system prompt. A passage is
// masked once, and recognised when it is sent again.
import { hash } from "node:crypto";
import type { JsonNode, JsonTree } from "./json-tree.js";
import {
  ATTACHMENTS,
  isModelsTurn,
  isThinking,
  KEYWORD,
  type KeyRole,
  roleOf,
} from "./protocol.js";

/** A string or number to mask. */
export interface Leaf {
  node: JsonNode;
  /** Where the string is base64: the block that holds it, and what to put there instead. */
  attachment?: { block: JsonNode; standIn: (notice: string) => string };
}

export interface Passage {
  leaves: Leaf[];
  /** Its ids and leaves as they are written, without the structure, which harnesses rearrange. */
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
  let leaves: Leaf[] = [];
  let content = "";
  let digest = origin;

  function note(node: JsonNode): void {
    content += `${tree.raw(node)},`;
  }

  function add(leaf: Leaf): void {
    leaves.push(leaf);
    content += leaf.attachment ? "@" : "=";
    note(leaf.node);
  }

  function endPassage(): void {
    if (leaves.length === 0) return;
    digest = digestOf(digest + content);
    passages.push({ leaves, content, digest });
    leaves = [];
    content = "";
  }

  function visit(node: JsonNode, role: KeyRole, parent: KeyRole): void {
    const isTrueFalseOrNull = "tfn".includes(node.opener);
    if (role === "kept" || isTrueFalseOrNull) return;
    if (role === "id") note(node);
    else if (node.opener === "[") for (const item of node.children ?? []) visit(item, role, parent);
    else if (node.opener === "{") visitTagged(node, role, parent);
    else if (role !== "word" || !KEYWORD.test(tree.word(node))) add({ node });
    if (role === "turn" || role === "block" || role === "part" || role === "tool") endPassage();
  }

  function visitTagged(node: JsonNode, role: KeyRole, parent: KeyRole): void {
    const wordAt = (key: string): string => tree.word(tree.member(node, key));
    if (role === "opaque" || (role === "turn" && isModelsTurn(wordAt("role"), wordAt("type")))) {
      const hasThoughtFlag = tree.member(node, "thought")?.opener === "t";
      if (!isThinking(wordAt("type"), hasThoughtFlag)) visitObject(node, "opaque", parent);
      return;
    }
    // Where blocks may stand, so may a tool's structured result, which has no block's type.
    const isData = role === "block" && !KEYWORD.test(wordAt("type"));
    visitObject(node, isData ? "data" : role, parent);
  }

  function visitObject(node: JsonNode, role: KeyRole, parent: KeyRole): void {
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

function attachmentIn(tree: JsonTree, block: JsonNode, parent: KeyRole): Leaf | undefined {
  // A quick way out for text blocks, since each request brings all earlier blocks again.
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
