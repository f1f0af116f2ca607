// The tool calls in the replies that the filter has relayed. If the hook is asked about any other
// call, the harness has reached its model without the filter.
import type { ToolUse } from "../../model/session.js";
import { type Header, headerIn } from "../../network/headers.js";
import type { ModelCall } from "./reply.js";

const ID = /"(?:id|call_id|toolCallId)"\s{0,8}:\s{0,8}"([^"\\]{1,200})"/g;
const LONGEST_MATCH = 256;
/** A call runs soon after its reply, so only the latest are kept. */
const MOST_IDS = 4096;
const MOST_CALLS = 256;

/** Gemini CLI calls this tool itself when a person types a skill's name. */
const CALLED_FOR_PERSON = "activate_skill";

export class RelayedCalls {
  /** Whether any reply has called a tool. */
  get hasAny(): boolean {
    return this.#calls.length > 0;
  }

  readonly #ids = new Set<string>();
  readonly #calls: ModelCall[] = [];
  readonly #confirmed = new WeakSet<ModelCall>();

  /** Codex names the turn in a header, and a turn keeps one provider throughout. */
  noteRequest(headers: readonly Header[]): void {
    const turn = /"turn_id":"([^"]+)"/.exec(headerIn(headers, "x-codex-turn-metadata") ?? "")?.[1];
    if (turn === undefined) return;
    // Added anew, so that a long turn stays among the latest.
    this.#ids.delete(turn);
    this.#ids.add(turn);
  }

  add(call: ModelCall): void {
    this.#calls.push(call);
    if (this.#calls.length > MOST_CALLS) this.#calls.shift();
  }

  /** Returns a function for one reply. Call it with each chunk, before the harness gets that chunk. */
  watchIds(): (chunk: Buffer) => void {
    let tail = "";
    return (chunk) => {
      const text = tail + chunk.toString("latin1");
      // A copy, since a slice of the text would keep all of it.
      for (const [, id = ""] of text.matchAll(ID))
        this.#ids.add(Buffer.from(id, "latin1").toString());
      for (const oldest of this.#ids) {
        if (this.#ids.size <= MOST_IDS) break;
        this.#ids.delete(oldest);
      }
      tail = text.slice(-LONGEST_MATCH);
    };
  }

  /** Matches by id where both sides have one, else by arguments. Two hooks may ask about one call. */
  has({ id, turn, name, input }: ToolUse): boolean {
    if ([id, turn].some((each) => each !== undefined && this.#ids.has(each))) return true;
    if (id === undefined && name === CALLED_FOR_PERSON) return true;
    const calls = this.#calls.filter((call) => id === undefined || !call.hasOwnId);
    const used = textsIn(input);
    const hasName = (call: ModelCall): boolean => call.name.toLowerCase() === name.toLowerCase();
    const isSame = (call: ModelCall): boolean => {
      const relayed = textsIn(call.input);
      if (used.length === 0 || relayed.length === 0)
        return used.length === relayed.length && hasName(call);
      return includesAll(used, relayed) || includesAll(relayed, used);
    };
    const waiting = calls.filter((call) => !this.#confirmed.has(call));
    // One of the person's hooks may have rewritten the arguments. So a call that has not yet run
    // also matches by its name alone, once.
    const call = waiting.findLast(isSame) ?? calls.findLast(isSame) ?? waiting.findLast(hasName);
    if (!call) return false;
    call.input = input;
    this.#confirmed.add(call);
    return true;
  }
}

const includesAll = (some: string[], others: string[]): boolean =>
  others.every((text) => some.includes(text));

/**
 * Before its hook sees a call, a harness may rename the tool and its arguments, add or drop one, and resolve
 * a path. The texts stay, and so does a path's last part.
 */
function textsIn(input: string): string[] {
  const texts: string[] = [];
  try {
    JSON.parse(input || "{}", (key, value: unknown) => {
      if (typeof value === "string" && value !== "")
        texts.push(/path$/i.test(key) ? value.slice(value.lastIndexOf("/") + 1) : value);
      return value;
    });
  } catch {
    return [input];
  }
  return texts;
}
