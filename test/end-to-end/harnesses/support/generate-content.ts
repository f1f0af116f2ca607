import { type Protocol, sendEvents, sendJson } from "./model.js";

/** Google's generateContent API, whose calls have no id. Code Assist wraps the same requests and replies. */
export const generateContent: Protocol = ({ url, body }, response, next) => {
  if (url.includes(":loadCodeAssist"))
    return sendJson(response, {
      currentTier: { id: "standard-tier" },
      cloudaicompanionProject: "demo",
    });
  if (url.includes(":countTokens")) return sendJson(response, { totalTokens: 10 });
  if (!/generateContent/i.test(url)) return sendJson(response, {});
  const parsed = JSON.parse(body);
  const turn = (parsed.request ?? parsed).tools?.length ? next() : { text: "{}" };
  const part =
    "text" in turn ? { text: turn.text } : { functionCall: { name: turn.tool, args: turn.input } };
  const reply = {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 10, totalTokenCount: 20 },
  };
  const wrapped = parsed.request ? { response: reply } : reply;
  return url.includes(":stream") ? sendEvents(response, [wrapped]) : sendJson(response, wrapped);
};
