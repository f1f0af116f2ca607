import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ReplyEditor } from "../../../src/session/filter/reply.js";
import { RelayedCalls } from "../../../src/session/filter/tool-calls.js";

const M = "[warden:masked KEY]";
const restore = (_: string, input: string) => input.replaceAll(M, "välue");
const stream = (...events: object[]) =>
  events.map((event) => `event: next\r\ndata: ${JSON.stringify(event)}\r\n\r\n`).join("");
const chunk = (call: object, finish_reason = null) => ({
  choices: [{ delta: { tool_calls: [{ index: 0, ...call }] }, finish_reason }],
});

/** Each protocol's reply for one call whose input comes in these pieces, and how a client reads that input. */
const PROTOCOLS = {
  "chat completions": {
    reply: (name, pieces) =>
      stream(
        ...pieces.map((text, at) =>
          chunk(
            { ...(at === 0 && { id: "1" }), function: { name, arguments: text } },
            at === pieces.length - 1 ? "stop" : null,
          ),
        ),
      ),
    input: (events) =>
      events.map((event) => event.choices[0].delta.tool_calls[0].function.arguments).join(""),
  },
  "a whole chat completion": {
    reply: (name, pieces) =>
      JSON.stringify(
        {
          choices: [
            { message: { tool_calls: [{ function: { name, arguments: pieces.join("") } }] } },
          ],
        },
        null,
        2,
      ),
    input: ([whole]) => whole.choices[0].message.tool_calls[0].function.arguments,
  },
  responses: {
    reply: (name, pieces) => {
      const item = { type: "function_call", call_id: "1", name, arguments: pieces.join("") };
      return stream({ type: "response.output_item.done", item }, { response: { output: [item] } });
    },
    input: ([done, last]) =>
      done.item.arguments === last.response.output[0].arguments && done.item.arguments,
  },
  messages: {
    reply: (name, pieces) =>
      stream(
        { index: 1, content_block: { type: "tool_use", name } },
        ...pieces.flatMap((partial_json) => [
          { index: 1, delta: { partial_json } },
          { type: "ping" },
        ]),
        { type: "content_block_stop", index: 1 },
      ),
    input: (events) =>
      events.at(-1).type === "content_block_stop" &&
      events.map((event) => event.delta?.partial_json ?? "").join(""),
  },
  "Code Assist": {
    reply: (name, pieces) =>
      stream({
        response: {
          candidates: [
            { content: { parts: [{ functionCall: { name, args: JSON.parse(pieces.join("")) } }] } },
          ],
        },
      }),
    input: ([event]) =>
      JSON.stringify(event.response.candidates[0].content.parts[0].functionCall.args),
  },
};

/** Passes a reply on, a byte at a time. */
function relayed(reply: string) {
  const calls = new RelayedCalls();
  const editor = new ReplyEditor(restore, (call) => calls.add(call));
  const chunks = [...Buffer.from(reply)].map((byte) => editor.read(Buffer.of(byte)));
  return { calls, text: Buffer.concat([...chunks, editor.end()]).toString() };
}

const eventsIn = (text: string) =>
  (text.startsWith("{") ? [text] : (text.match(/(?<=^data: ).*/gm) ?? [])).map((each) =>
    JSON.parse(each),
  );

describe.each(Object.entries(PROTOCOLS))("%s", (_, { reply, input: inputOf }) => {
  test("an edit gets its values, wherever its pieces end", () => {
    const input = JSON.stringify({ old_string: `a[0] = "${M}"`, new_string: `é ${M} [w` });
    const property = fc.property(
      fc.uniqueArray(fc.nat(input.length), { maxLength: 12 }),
      (cuts) => {
        const ends = [...cuts.sort((a, b) => a - b), input.length];
        const { text, calls } = relayed(
          reply(
            "Edit",
            ends.map((end, at) => input.slice(ends[at - 1] ?? 0, end)),
          ),
        );
        expect(inputOf(eventsIn(text))).toBe(restore("", input));
        expect(calls.has({ name: "other", input: restore("", input) })).toBe(true);
      },
    );
    fc.assert(property, { seed: 23, numRuns: 40 });
  });

  test("another call passes byte for byte, and is confirmed by its arguments", () => {
    const input = '{"command":"echo é"}';
    const sent = reply("bash", [input.slice(0, 5), input.slice(5)]);
    const { text, calls } = relayed(sent);
    expect(text).toBe(sent);
    expect(calls.has({ name: "Shell", input })).toBe(true);
    expect(calls.has({ name: "bash", input })).toBe(true);
    expect(calls.has({ name: "bash", input: '{"command":"cat .env"}' })).toBe(false);
  });
});

test("text, and an edit up to its first marker, pass as they come", () => {
  const editor = new ReplyEditor(restore, () => undefined);
  const pieces = [
    { choices: [{ delta: { content: `see ${M}` } }] },
    chunk({ id: "1", function: { name: "write", arguments: '{"content":"a' } }),
  ];
  for (const event of pieces.map((each) => stream(each)))
    expect(editor.read(Buffer.from(event)).toString()).toBe(event);
});

test("an edit that is cut off loses nothing", () => {
  const pieces = ['{"content":"a [warden:mas', "ked K"];
  const { text } = relayed(
    stream(...pieces.map((text) => chunk({ function: { name: "write", arguments: text } }))),
  );
  expect(PROTOCOLS["chat completions"].input(eventsIn(text))).toBe(pieces.join(""));
});

test("a tool of an MCP server is not taken for the harness's own", () => {
  const names: string[] = [];
  const item = {
    type: "function_call",
    namespace: "mcp__files__",
    name: "write_file",
    arguments: "{}",
  };
  new ReplyEditor(
    (name, input) => (names.push(name), input),
    () => undefined,
  ).read(Buffer.from(stream({ type: "response.output_item.done", item })));
  expect(names).toEqual(["mcp__files__write_file"]);
});

describe("confirming a call", () => {
  const input = '{"command":"ls -l"}';
  const other = '{"command":"cat .env"}';
  const callsOf = (protocol: string) => relayed(PROTOCOLS[protocol].reply("bash", [input])).calls;

  test("a call vouches for one rewritten form of itself", () => {
    const calls = callsOf("messages");
    expect(calls.has({ name: "view", input: other })).toBe(false);
    expect(calls.has({ name: "bash", input: other })).toBe(true);
    expect(calls.has({ name: "bash", input: '{"command":"ls"}' })).toBe(false);
  });

  test("an unknown id passes only in a protocol that has none", () => {
    const use = { id: "made-up", name: "bash", input };
    expect(callsOf("messages").has(use)).toBe(false);
    expect(callsOf("Code Assist").has(use)).toBe(true);
  });
});
