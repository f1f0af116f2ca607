// Finds the tool calls in one reply, streamed or whole, in any of the four protocols that harnesses speak.
import { StringDecoder } from "node:string_decoder";
import { listAt, textAt, valueAt } from "../../harness/routes/common/settings.js";

export interface ModelCall {
  name: string;
  /** JSON, or a free-form tool's text. It grows while the reply streams. */
  input: string;
  /** Google's protocol needs no id, so a harness may make one up. */
  hasOwnId: boolean;
}

const MAY_HOLD_CALL = /"(?:tool_calls|tool_use|partial_json|functionCall|function_call|custom_tool_call)"/;
/** A longer event is an image or a download, and is not kept. */
const LONGEST_EVENT = 8 * 1024 * 1024;

export class ReplyReader {
  readonly #decoder = new StringDecoder();
  /** The calls whose input is still arriving, by their place in the reply. */
  readonly #open = new Map<string, ModelCall>();
  #pending = "";
  #isWhole: boolean | undefined;

  constructor(private readonly onCall: (call: ModelCall) => void) {}

  read(chunk: Buffer): void {
    const text = this.#decoder.write(chunk);
    if (text.trim()) this.#isWhole ??= /^\s*[[{]/.test(text);
    if (this.#isWhole) {
      this.#pending += text;
      // The harness may act on the last chunk before the reply's end is seen here.
      if (/[\]}]$/.test(text.trimEnd())) this.#readEvent(this.#pending);
    } else {
      const lines = text.split("\n");
      lines[0] = this.#pending + (lines[0] ?? "");
      this.#pending = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("data:")) this.#readEvent(line.slice("data:".length));
    }
    if (this.#pending.length > LONGEST_EVENT) this.#pending = "";
  }

  #readEvent(text: string): void {
    if (!MAY_HOLD_CALL.test(text)) return;
    let parsed: unknown;
    try {
      parsed = JSON.parse(text);
    } catch {
      return;
    }
    for (const event of [parsed].flat()) {
      this.#readChatCompletion(event);
      this.#readResponse(event);
      this.#readMessage(event);
      this.#readGeneratedContent(valueAt(event, "response") ?? event);
    }
  }

  /** OpenAI's Chat Completions. */
  #readChatCompletion(event: unknown): void {
    for (const choice of listAt(event, "choices"))
      for (const call of listAt(valueAt(choice, "delta") ?? valueAt(choice, "message"), "tool_calls")) {
        const tool = valueAt(call, "function") ?? valueAt(call, "custom");
        const place = JSON.stringify([valueAt(choice, "index"), valueAt(call, "index")]);
        const name = textAt(tool, "name");
        // Some servers repeat the name in every piece, and others give every call the same index.
        if (name && (textAt(call, "id") || !this.#open.has(place)))
          this.#open.set(place, this.#add(name, ""));
        this.#append(place, textAt(tool, "arguments") ?? textAt(tool, "input"));
      }
  }

  /** OpenAI's Responses. */
  #readResponse(event: unknown): void {
    const done = valueAt(event, "type") === "response.output_item.done" ? [valueAt(event, "item")] : [];
    // The last event repeats every item.
    const all = this.#open.size > 0 ? [] : listAt(valueAt(event, "response") ?? event, "output");
    for (const item of [...done, ...all]) {
      const name = textAt(item, "name");
      const input = textAt(item, "arguments") ?? textAt(item, "input") ?? "";
      if (name) this.#open.set("item", this.#add(name, input));
    }
  }

  /** Anthropic's Messages. */
  #readMessage(event: unknown): void {
    const place = JSON.stringify([valueAt(event, "index")]);
    const started = textAt(event, "content_block", "name");
    if (started) this.#open.set(place, this.#add(started, ""));
    this.#append(place, textAt(event, "delta", "partial_json"));
    for (const block of listAt(event, "content")) {
      const name = textAt(block, "name");
      if (name) this.#add(name, JSON.stringify(valueAt(block, "input") ?? {}));
    }
  }

  /** Google's generateContent. */
  #readGeneratedContent(event: unknown): void {
    for (const part of listAt(event, "candidates").flatMap((each) => listAt(each, "content", "parts"))) {
      const name = textAt(part, "functionCall", "name");
      if (name) this.#add(name, JSON.stringify(valueAt(part, "functionCall", "args") ?? {}), false);
    }
  }

  #add(name: string, input: string, hasOwnId = true): ModelCall {
    const call = { name, input, hasOwnId };
    this.onCall(call);
    return call;
  }

  #append(place: string, piece = ""): void {
    const call = this.#open.get(place);
    if (call) call.input += piece;
  }
}
