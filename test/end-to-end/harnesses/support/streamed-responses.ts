import { type Protocol, sendEvents, sendJson } from "./model.js";

/** OpenAI's Responses API, with the events before and after an item that stricter clients need. */
export const streamedResponses: Protocol = ({ method, url }, response, next) => {
  if (method !== "POST" || !url.includes("/responses")) return sendJson(response, {}, 404);
  const turn = next();
  const id = crypto.randomUUID();
  const kind =
    "text" in turn
      ? { type: "message", role: "assistant", content: [{ type: "output_text", text: turn.text }] }
      : typeof turn.input === "string"
        ? { type: "custom_tool_call", call_id: turn.id, name: turn.tool, input: turn.input }
        : {
            type: "function_call",
            call_id: turn.id,
            name: turn.tool,
            arguments: JSON.stringify(turn.input),
          };
  const item = { id, status: "completed", ...kind };
  const usage = { input_tokens: 10, output_tokens: 10, total_tokens: 20 };
  sendEvents(response, [
    { type: "response.created", response: { id, created_at: 0, model: "scripted" } },
    { type: "response.output_item.added", output_index: 0, item },
    ...("text" in turn
      ? [{ type: "response.output_text.delta", item_id: id, delta: turn.text }]
      : []),
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: { id, usage, output: [item] } },
  ]);
};
