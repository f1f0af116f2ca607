// The tool calls in the replies that the filter has relayed. A call that is not among them came by another way.
import type { IncomingHttpHeaders } from "node:http";
import type { ToolUse } from "../../model/session.js";

const ID = /"(?:id|call_id)"\s{0,8}:\s{0,8}"([^"\\]{1,200})"/g;
const LONGEST_MATCH = 256;
/** A call runs soon after its reply, so only the latest are kept. */
const MOST_IDS = 4096;

export class RelayedCalls {
  readonly #ids = new Set<string>();

  /** Codex names the turn in a header, and a turn keeps one provider throughout. */
  noteRequest(headers: IncomingHttpHeaders): void {
    const turn = /"turn_id":"([^"]+)"/.exec(String(headers["x-codex-turn-metadata"]))?.[1];
    if (turn === undefined) return;
    // Added anew, so that a long turn stays among the latest.
    this.#ids.delete(turn);
    this.#ids.add(turn);
  }

  /** For one reply. Each chunk has to be shown to it before the harness gets that chunk. */
  watchReply(): (chunk: Buffer) => void {
    let tail = "";
    return (chunk) => {
      const text = tail + chunk.toString("latin1");
      // A copy, since a slice of the text would keep all of it.
      for (const [, id = ""] of text.matchAll(ID)) this.#ids.add(Buffer.from(id, "latin1").toString());
      for (const id of this.#ids) if (this.#ids.size <= MOST_IDS || !this.#ids.delete(id)) break;
      tail = text.slice(-LONGEST_MATCH);
    };
  }

  has({ id, turn }: ToolUse): boolean {
    return [id, turn].some((each) => each !== undefined && this.#ids.has(each));
  }
}
