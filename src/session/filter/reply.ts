// Passes one reply on, event by event, with the values back in its edits. Of an edit that streams, only what follows
// its first marker waits.
import { isFileTool } from "../../harness/edits/calls.js";
import { MARKER_PREFIX } from "../../model/marker.js";
import { ENDS_CALLS, MAY_HOLD_CALL, type Piece, piecesOf } from "./reply-calls.js";

export interface ModelCall extends Pick<Piece, "id" | "hasOwnId"> {
  name: string;
  /** As the harness gets it. It grows while the reply streams. */
  input: string;
}

type Kind = "events" | "json" | "other";

interface Event {
  /** One character for each byte. */
  raw: string;
  data?: unknown;
  isChanged?: true;
}

/** The end of a call's input, and the event that will carry it. */
interface Waiting {
  call: ModelCall;
  text: string;
  event: Event;
  piece: Piece;
  /** What the event carries in any case. */
  passed: string;
}

const EVENT_END = /(?<=\n\n|\r\n\r\n)/;
const DATA = /^(data: ?)(.*)/m;
/** A longer event is an image or a download, and is passed on unread. */
const LONGEST_EVENT = 8 * 1024 * 1024;

export class ReplyEditor {
  /** By their place in the reply, or by their id. */
  readonly #calls = new Map<string, ModelCall>();
  #pending = "";
  #kind: Kind | undefined;
  #waiting: Waiting | undefined;
  #ready: Event[] = [];

  constructor(
    private readonly restore: (name: string, input: string) => string,
    private readonly onCall: (call: ModelCall) => void,
  ) {}

  /** What may be passed on now. */
  read(chunk: Buffer): Buffer {
    const text = chunk.toString("latin1");
    if (text.trim()) this.#kind ??= kindOf(text);
    this.#pending += text;
    if (this.#kind === "events" && text.includes("\n")) {
      const events = this.#pending.split(EVENT_END);
      this.#pending = /\n\r?\n$/.test(this.#pending) ? "" : (events.pop() ?? "");
      for (const raw of events) this.#take({ raw });
    }
    if (this.#kind === "other" || this.#pending.length > LONGEST_EVENT) {
      this.#ready.push({ raw: this.#pending });
      this.#pending = "";
    }
    return this.#flush();
  }

  end(): Buffer {
    this.#take({ raw: this.#pending });
    this.#release();
    return this.#flush();
  }

  #take(event: Event): void {
    if (MAY_HOLD_CALL.test(event.raw)) {
      event.data = parsed(this.#kind === "json" ? event.raw : (DATA.exec(event.raw)?.[2] ?? ""));
      for (const piece of piecesOf(event.data))
        if (piece.place === undefined) this.#takeWhole(event, piece);
        else this.#takePiece(event, piece, piece.place);
    }
    if (this.#waiting && ENDS_CALLS.test(event.raw)) this.#release(event);
    if (this.#waiting?.event !== event) this.#ready.push(event);
  }

  #takeWhole(event: Event, piece: Piece): void {
    const { name, id, text, hasOwnId } = piece;
    if (!name) return;
    // The last event repeats every item, and by then the harness may have changed the file.
    let call = id === undefined ? undefined : this.#calls.get(id);
    if (!call) this.onCall((call = { name, id, hasOwnId, input: this.restore(name, text) }));
    if (id !== undefined && text.includes(MARKER_PREFIX)) this.#calls.set(id, call);
    change(event, piece, call.input);
  }

  #takePiece(event: Event, piece: Piece, place: string): void {
    const { name, id, text, hasOwnId } = piece;
    let call = this.#calls.get(place);
    // Some servers repeat the name in every piece, and others give every call the same index.
    if (name && (!call || (id !== undefined && id !== call.id))) {
      this.#calls.set(place, (call = { name, id, hasOwnId, input: "" }));
      this.onCall(call);
    }
    if (this.#waiting?.call !== call) this.#release(event);
    if (!call) return;
    const earlier = this.#waiting;
    if (earlier && earlier.event !== event) this.#ready.push(earlier.event);
    const unsent = (earlier?.text ?? "") + text;
    const passed = isFileTool(call.name) ? unsent.slice(0, startOfMarker(unsent)) : unsent;
    call.input += passed;
    change(event, piece, passed);
    this.#waiting =
      passed === unsent
        ? undefined
        : { call, text: unsent.slice(passed.length), event, piece, passed };
  }

  /** `current` is the event that is being read, which is passed on afterwards. */
  #release(current?: Event): void {
    if (!this.#waiting) return;
    const { call, text, event, piece, passed } = this.#waiting;
    const sent = call.input.length;
    call.input = this.restore(call.name, call.input + text);
    change(event, piece, passed + call.input.slice(sent));
    if (event !== current) this.#ready.push(event);
    this.#waiting = undefined;
  }

  #flush(): Buffer {
    const texts = this.#ready.map(({ raw, data, isChanged }) => {
      if (!isChanged) return raw;
      const json = Buffer.from(JSON.stringify(data)).toString("latin1");
      return this.#kind === "json" ? json : raw.replace(DATA, (_, field: string) => field + json);
    });
    this.#ready = [];
    return Buffer.from(texts.join(""), "latin1");
  }
}

/** By its first character, since some providers send no content type. */
function kindOf(start: string): Kind {
  if (/^\s*[[{]/.test(start)) return "json";
  return /^\s*[deir:\xef]/.test(start) ? "events" : "other";
}

function change(event: Event, piece: Piece, text: string): void {
  if (text === piece.text) return;
  piece.set((piece.text = text));
  event.isChanged = true;
}

/** Also of one that the next piece may complete, and with the quotes before it, which may have to go. */
function startOfMarker(text: string): number {
  let start = text.indexOf(MARKER_PREFIX);
  if (start === -1) start = text.lastIndexOf("[");
  if (start === -1 || !MARKER_PREFIX.startsWith(text.slice(start, start + MARKER_PREFIX.length)))
    start = text.length;
  while (text[start - 1] === '"' || text[start - 1] === "\\") start--;
  return start;
}

function parsed(bytes: string): unknown {
  try {
    return JSON.parse(Buffer.from(bytes, "latin1").toString());
  } catch {
    return undefined;
  }
}
