import { type Protocol, sendEvents, sendJson } from "./model.js";

/** Anthropic's Messages API. */
export const anthropic: Protocol = ({ url, body }, response, next) => {
  if (url.includes("/count_tokens")) return sendJson(response, { input_tokens: 10 });
  if (!url.includes("/messages")) return sendJson(response, {}, 404);
  const { model, tools } = JSON.parse(body);
  const turn = tools?.length ? next() : { text: "A title" };
  const [block, delta, stop_reason] =
    "text" in turn
      ? [{ type: "text", text: "" }, { type: "text_delta", text: turn.text }, "end_turn"]
      : [
          { type: "tool_use", id: turn.id, name: turn.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(turn.input) },
          "tool_use",
        ];
  const usage = { input_tokens: 10, output_tokens: 10 };
  const id = `msg_${crypto.randomUUID()}`;
  sendEvents(response, [
    {
      type: "message_start",
      message: { id, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ]);
};
