// Lists the tool calls in each chunk of a reply, for a harness whose hook would not see them otherwise.
import { HARNESSES } from "../../harness/harnesses.js";
import { isTable, listAt, valueAt } from "../../harness/routes/settings.js";
import type { Step } from "../../network/forward.js";
import { headerIn } from "../../network/headers.js";
import { parseJson } from "../../text/text.js";
import { withChangedBody } from "./frames.js";
import { piecesOf } from "./reply-calls.js";

const LISTS = HARNESSES.flatMap(({ session }) => session?.callList ?? []);
const DATA_LINE = /^(data: ?)(.*)/gm;

/** It goes around the filter's step, so it sees each call as the harness will. */
export const listCallsStep: Step = async (request, next) => {
  const reply = await next(request);
  const client = headerIn(request.headers, "user-agent") ?? "";
  const list = LISTS.find(({ userAgent }) => userAgent.test(client));
  if (!list || !request.path.includes(":streamGenerateContent")) return reply;
  return withChangedBody(reply, (chunks) => withLists(chunks, list.category));
};

async function* withLists(chunks: AsyncIterable<Buffer>, category: string): AsyncIterable<Buffer> {
  let rest = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    const end = rest.lastIndexOf("\n") + 1;
    const lines = rest.toString("utf8", 0, end);
    rest = rest.subarray(end);
    yield Buffer.from(
      lines.replace(
        DATA_LINE,
        (_, field: string, json: string) => field + withList(json, category),
      ),
    );
  }
  yield rest;
}

function withList(json: string, category: string): string {
  const event = parseJson(json);
  const [candidate] = listAt(valueAt(event, "response") ?? event, "candidates");
  if (!isTable(candidate)) return json;
  const calls = piecesOf(event).flatMap(({ name, text }) =>
    name ? [{ name, input: parseJson(text) ?? {} }] : [],
  );
  const list = { category, probability: JSON.stringify(calls) };
  Object.assign(candidate, { safetyRatings: [list, ...listAt(candidate, "safetyRatings")] });
  return JSON.stringify(event);
}
