// Lists the tool calls in each chunk of a reply to Gemini CLI's ACP mode, where its hook can see them.
import { CALLS_RATING } from "../../harness/gemini/acp-hook.js";
import { isTable, listAt, valueAt } from "../../harness/routes/settings.js";
import type { Step } from "../../network/forward.js";
import { headerIn } from "../../network/headers.js";
import { parseJson } from "../../text/text.js";
import { withChangedBody } from "./frames.js";
import { piecesOf } from "./reply-calls.js";

/** Under VS Code, it has the second name in every mode. */
const ACP_CLIENT = /\b(GeminiCLI-acp|CloudCodeVSCode)\b/;
const DATA_LINE = /^(data: ?)(.*)/gm;

/** It goes around the filter's step, so it sees each call as the harness will. */
export const listCallsStep: Step = async (request, next) => {
  const reply = await next(request);
  const isWanted =
    request.path.includes(":streamGenerateContent") &&
    ACP_CLIENT.test(headerIn(request.headers, "user-agent") ?? "");
  return isWanted ? withChangedBody(reply, withLists) : reply;
};

async function* withLists(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let rest = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    const end = rest.lastIndexOf("\n") + 1;
    const lines = rest.toString("utf8", 0, end);
    rest = rest.subarray(end);
    yield Buffer.from(
      lines.replace(DATA_LINE, (_, field: string, json: string) => field + withList(json)),
    );
  }
  yield rest;
}

function withList(json: string): string {
  const event = parseJson(json);
  const [candidate] = listAt(valueAt(event, "response") ?? event, "candidates");
  if (!isTable(candidate)) return json;
  const calls = piecesOf(event).flatMap(({ name, text }) =>
    name ? [{ name, input: parseJson(text) ?? {} }] : [],
  );
  const list = { category: CALLS_RATING, probability: JSON.stringify(calls) };
  Object.assign(candidate, { safetyRatings: [list, ...listAt(candidate, "safetyRatings")] });
  return JSON.stringify(event);
}
