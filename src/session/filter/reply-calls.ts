// Where the tool calls are in one event of a reply, in any of the four protocols that harnesses speak.
import { isTable, listAt, textAt, valueAt } from "../../harness/routes/settings.js";

/** A call's input, or a piece of one that streams. */
export interface Piece {
  /** Where the call is in the reply. Absent if this is all of it. */
  place?: string;
  /** Given where a call begins. */
  name?: string;
  id?: string;
  /** JSON, or a free-form tool's text. */
  text: string;
  /** Changes the event. */
  set(text: string): void;
  /** Google's protocol needs no id, so a harness may make one up. */
  hasOwnId: boolean;
}

export const MAY_HOLD_CALL =
  /"(?:tool_calls|tool_use|partial_json|functionCall|function_call|custom_tool_call)"/;
export const ENDS_CALLS = /"content_block_stop"|"finish_reason":\s*"\w|^data:\s*\[DONE\]/m;

export function piecesOf(data: unknown): Piece[] {
  return [data]
    .flat()
    .flatMap((event) => [
      ...inChatCompletion(event),
      ...inResponse(event),
      ...inMessage(event),
      ...inGeneratedContent(valueAt(event, "response") ?? event),
    ]);
}

/** The first of these fields that the holder has. Some protocols give the input as an object. */
function inputOf(
  holder: unknown,
  ...keys: string[]
): Pick<Piece, "name" | "text" | "set" | "hasOwnId"> {
  const key = keys.find((each) => valueAt(holder, each) !== undefined) ?? keys[0] ?? "";
  const value = valueAt(holder, key);
  return {
    name: textAt(holder, "name"),
    text: isTable(value) ? JSON.stringify(value) : (textAt(holder, key) ?? ""),
    set: (text) =>
      void Object.assign(holder ?? {}, {
        [key]: isTable(value) ? (JSON.parse(text) as unknown) : text,
      }),
    hasOwnId: true,
  };
}

/** OpenAI's Chat Completions. */
function inChatCompletion(event: unknown): Piece[] {
  return listAt(event, "choices").flatMap((choice) => {
    const delta = valueAt(choice, "delta");
    return listAt(delta ?? valueAt(choice, "message"), "tool_calls").map((call) => ({
      ...inputOf(valueAt(call, "function") ?? valueAt(call, "custom"), "arguments", "input"),
      id: textAt(call, "id"),
      place: delta ? JSON.stringify([valueAt(choice, "index"), valueAt(call, "index")]) : undefined,
    }));
  });
}

/** OpenAI's Responses. Harnesses show its pieces, and act on the whole item. */
function inResponse(event: unknown): Piece[] {
  const done =
    valueAt(event, "type") === "response.output_item.done" ? [valueAt(event, "item")] : [];
  return [...done, ...listAt(valueAt(event, "response") ?? event, "output")].map((item) => {
    const piece = { ...inputOf(item, "arguments", "input"), id: textAt(item, "call_id") };
    // An MCP server's tool may be named as a harness's own is.
    const space = textAt(item, "namespace") ?? "functions";
    return space === "functions" || !piece.name
      ? piece
      : { ...piece, name: `${space}${piece.name}` };
  });
}

/** Anthropic's Messages. */
function inMessage(event: unknown): Piece[] {
  const place = JSON.stringify([valueAt(event, "index")]);
  const started = valueAt(event, "content_block");
  if (textAt(started, "type") === "tool_use")
    return [{ ...inputOf(started, "partial_json"), id: textAt(started, "id"), place }];
  if (textAt(event, "delta", "partial_json"))
    return [{ ...inputOf(valueAt(event, "delta"), "partial_json"), place }];
  return listAt(event, "content")
    .filter((block) => textAt(block, "type") === "tool_use")
    .map((block) => inputOf(block, "input"));
}

/** Google's generateContent. */
function inGeneratedContent(event: unknown): Piece[] {
  return listAt(event, "candidates")
    .flatMap((candidate) => listAt(candidate, "content", "parts"))
    .map((part) => ({ ...inputOf(valueAt(part, "functionCall"), "args"), hasOwnId: false }));
}
