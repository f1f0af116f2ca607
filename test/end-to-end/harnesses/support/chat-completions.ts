import { type Protocol, sendEvents, sendJson } from "./model.js";

/** OpenAI's Chat Completions API. A call's arguments arrive in two pieces, as real ones do. */
export const chatCompletions: Protocol = ({ url, body }, response, next) => {
  if (!url.includes("/chat/completions")) return sendJson(response, {}, 404);
  const turn = JSON.parse(body).tools?.length ? next() : { text: "A title" };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    id: "reply",
    choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason }],
  });
  if ("text" in turn)
    return sendEvents(response, [chunk({ content: turn.text }, "stop"), "[DONE]"]);
  const input = JSON.stringify(turn.input);
  const start = {
    id: turn.id,
    type: "function",
    function: { name: turn.tool, arguments: input.slice(0, 5) },
  };
  sendEvents(response, [
    chunk({ tool_calls: [{ index: 0, ...start }] }),
    chunk({ tool_calls: [{ index: 0, function: { arguments: input.slice(5) } }] }, "tool_calls"),
    "[DONE]",
  ]);
};
