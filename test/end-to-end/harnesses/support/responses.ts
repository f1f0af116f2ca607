import { type Protocol, sendEvents, sendJson, type Turn } from "./model.js";

function outputItem(turn: Turn) {
  if ("text" in turn)
    return {
      type: "message",
      role: "assistant",
      content: [{ type: "output_text", text: turn.text }],
    };
  const call = { call_id: turn.id, name: turn.tool };
  return typeof turn.input === "string"
    ? { type: "custom_tool_call", ...call, input: turn.input }
    : { type: "function_call", ...call, arguments: JSON.stringify(turn.input) };
}

/** OpenAI's Responses API. A call whose input is a string goes to a free-form tool. */
export const responses: Protocol = ({ method, url, body }, response, next) => {
  if (method !== "POST" || !url.includes("/responses")) return sendJson(response, {}, 404);
  const turn = body.includes("thread_title") ? { text: "A title" } : next();
  const id = `resp_${crypto.randomUUID()}`;
  const usage = { input_tokens: 10, output_tokens: 10, total_tokens: 20 };
  sendEvents(response, [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", output_index: 0, item: outputItem(turn) },
    { type: "response.completed", response: { id, usage } },
  ]);
};
