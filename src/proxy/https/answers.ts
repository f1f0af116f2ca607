// What the proxy answers itself.
import { type Endpoint, unreachable } from "../../network/dial.js";
import { answer, type Exchange } from "../../network/exchange.js";
import type { Header } from "../../network/headers.js";
import { HttpRefusal } from "../../network/messages.js";
import type { ProxyGroup } from "../group.js";

export function answerInWords(
  exchange: Exchange,
  status: number,
  text: string,
  ...headers: Header[]
): void {
  const type: Header = ["Content-Type", "text/plain; charset=utf-8"];
  answer(exchange, status, `warden: ${text}\n`, [type, ...headers]);
}

/** The user gets the cause as a note too, since few clients show the body of an error. */
export function answerFailure(
  exchange: Exchange,
  host: Endpoint,
  error: unknown,
  group: ProxyGroup,
): void {
  if (error instanceof HttpRefusal) {
    group.note(error.message);
    answerInWords(exchange, error.status, error.message);
  } else if (!exchange.sink.destroyed) {
    const { message, hint } = unreachable(host, error);
    group.note(`${message}; ${hint}`);
    answerInWords(exchange, 502, `${message}; ${hint}`);
  }
}
