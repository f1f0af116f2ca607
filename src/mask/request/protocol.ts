// What is exempt from masking in a model request. One table serves Anthropic's Messages, OpenAI's Responses
// and Chat Completions, and Gemini. A key counts only at its place here, so an `id` in a tool's result is data.
/**
 * - `kept`: never changed, nor anything inside it;
 * - `id`: the same, and it tells a turn from another with the same text;
 * - `word`: kept if it reads as a keyword, and otherwise data;
 * - `data`: masked, with its keys and numbers. So is all that a shape does not list, except in an `opaque` one.
 */
export type KeyRole = "kept" | "id" | "word" | "data" | Shape;
type Shape =
  | "request"
  | "options"
  | "turn"
  | "block"
  | "part"
  | "media"
  | "result"
  | "tool"
  | "schema"
  | "schemas"
  | "opaque";

/** The keys of an object by their role. A list has the role of its items, and a string in its place is data. */
const SHAPES: Record<Shape, Partial<Record<KeyRole, string>>> = {
  request: {
    kept: `model max_tokens max_output_tokens max_completion_tokens temperature top_p top_k n seed stream_options
      frequency_penalty presence_penalty thinking reasoning reasoning_effort tool_choice toolConfig tool_config
      include service_tier truncation modalities cache_control anthropic_version
      anthropic_beta betas container previous_response_id conversation prompt_cache_key prompt_cache_retention
      safety_identifier safetySettings cachedContent project user_prompt_id session_id`,
    request: "request generateContentRequest",
    options:
      "metadata text response_format output_config output_format generationConfig generation_config",
    turn: "messages input contents systemInstruction system_instruction",
    block: "system",
    tool: "tools functions mcp_servers",
    opaque: "context_management",
  },
  options: {
    kept: `name user_id temperature topP topK seed candidateCount maxOutputTokens thinkingConfig
      responseMimeType responseModalities`,
    word: "type effort verbosity",
    options: "format json_schema",
    schema: "schema responseSchema responseJsonSchema",
  },
  turn: {
    kept: "id name cache_control encrypted_content",
    id: "call_id tool_call_id",
    word: "role type status",
    block: "content output",
    part: "parts",
    tool: "tools",
  },
  block: {
    kept: "cache_control file_id tool_name encrypted_content",
    id: "tool_use_id",
    word: "type detail",
    block: "content",
    media: "source image_url file input_audio",
  },
  part: {
    kept: "thoughtSignature thought_signature",
    media: "inlineData inline_data fileData file_data",
    result: "functionResponse function_response",
  },
  media: {
    kept: "media_type mimeType mime_type file_id",
    word: "type detail format",
    block: "content",
  },
  result: { kept: "name", id: "id", part: "parts" },
  tool: {
    // The provider logs in to a remote MCP server with the last three.
    kept: "name cache_control max_uses allowed_callers authorization_token authorization headers",
    word: "type syntax",
    tool: "function custom format tools functionDeclarations function_declarations",
    schema:
      "input_schema parameters parametersJsonSchema output_schema response responseJsonSchema",
  },
  schema: {
    kept: `$schema $ref minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems
      maxItems minProperties maxProperties`,
    word: "type format required propertyOrdering",
    schema:
      "items prefixItems additionalProperties propertyNames anyOf oneOf allOf not if then else",
    schemas: "properties patternProperties $defs definitions",
  },
  schemas: {},
  // Such as the model's turns, where each provider adds signed or encrypted fields of its own.
  opaque: {
    id: "id call_id",
    data: "text refusal input arguments args action operation code output error instructions",
    opaque: "content parts tool_calls function custom function_call functionCall toolUse edits",
  },
};

/** By shape, then by key. */
const ROLES = new Map<string, Map<string, KeyRole>>();
for (const [shape, keysByRole] of Object.entries(SHAPES)) {
  const roles = new Map<string, KeyRole>();
  for (const [role, keys] of Object.entries(keysByRole)) {
    for (const key of keys.split(/\s+/)) roles.set(key, role as KeyRole);
  }
  ROLES.set(shape, roles);
}

export function roleOf(parent: KeyRole, key: string): KeyRole {
  if (parent === "schemas") return "schema";
  return ROLES.get(parent)?.get(key) ?? (parent === "opaque" ? "kept" : "data");
}

/** As protocols and tools name their fields: `tool_result`, `maxItems`, `OBJECT`, `base64`. */
export const KEYWORD =
  /^(?:[$_-]{0,2}[A-Za-z][a-z]{0,19}(?:[_-][a-z]{1,20}|[A-Z][a-z]{1,19}){0,5}|[A-Z]{1,8}|base64)$/;

export function isModelsTurn(role: string, type: string): boolean {
  return (
    role === "assistant" || role === "model" || /^(?:reasoning|compaction|\w+_call)$/.test(type)
  );
}

/** The provider refuses thinking that was changed. */
export function isThinking(type: string, hasThoughtFlag: boolean): boolean {
  return hasThoughtFlag || /^(?:reasoning|compaction|thinking)$/.test(type);
}

/** Where a block holds base64, and the type of that protocol's text block. Gemini's has none. */
export const ATTACHMENTS: readonly { path: string[]; textType?: string; isUrl?: boolean }[] = [
  { path: ["source", "data"], textType: "text" },
  { path: ["image_url", "url"], textType: "text", isUrl: true },
  { path: ["file", "file_data"], textType: "text" },
  { path: ["input_audio", "data"], textType: "text" },
  { path: ["image_url"], textType: "input_text", isUrl: true },
  { path: ["file_data"], textType: "input_text" },
  { path: ["inlineData", "data"] },
  { path: ["inline_data", "data"] },
];
