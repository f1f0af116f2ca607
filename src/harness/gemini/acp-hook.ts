// Under `--acp`, Gemini CLI runs no hook before a tool. It runs one after each chunk of a reply, but leaves the
// chunk's calls out. So the filter lists them in a field that this hook does get, and the hook asks warden's.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execPath } from "node:process";
import { shellWord } from "../../text/text.js";
import { CALLS_RATING } from "./protocol.js";

const UNFILTERED =
  "warden: stopped, since the model is not behind warden's filter. If the editor chose a gateway, start the agent with `warden session --gateway URL -- gemini --acp`.";

/** Returns the command for the event AfterModel. */
export function writeAcpHook(folder: string, hook: readonly string[]): string {
  const asker = join(folder, "ask.mjs");
  writeFileSync(asker, askerSource(hook));
  const noCalls = JSON.stringify({ category: CALLS_RATING, probability: "[]" });
  // Most chunks are text, and starting Node for each would slow the stream.
  const script = `event=$(cat)
case $event in *${shellWord(noCalls)}*) exit ;; esac
printf %s "$event" | ${shellWord(execPath)} ${shellWord(asker)} || echo '{"continue":false}'
`;
  const file = join(folder, "after-model.sh");
  writeFileSync(file, script);
  return `/bin/sh ${shellWord(file)}`;
}

/**
 * Returns a command for the event BeforeModel, where no gateway is filtered. Gemini CLI saves an editor's choice
 * of one in `settings`, so not even the first prompt has to reach it.
 */
export function stopForGateway(settings: string): string {
  const candidates = [{ content: { role: "model", parts: [UNFILTERED] }, finishReason: "STOP" }];
  const answer = {
    decision: "deny",
    reason: UNFILTERED,
    hookSpecificOutput: { hookEventName: "BeforeModel", llm_response: { candidates } },
  };
  const isChosen = `grep -qs '"selectedType": *"gateway"' ${shellWord(settings)}`;
  return `if ${isChosen}; then printf %s ${shellWord(JSON.stringify(answer))}; fi`;
}

function askerSource(hook: readonly string[]): string {
  return `import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const [PROGRAM, ...ARGS] = ${JSON.stringify(hook)};
const { session_id, cwd, llm_response } = JSON.parse(readFileSync(0, "utf8"));

function denialOf({ name, input }) {
  const event = { hook_event_name: "BeforeTool", session_id, cwd, tool_name: name, tool_input: input };
  const answer = execFileSync(PROGRAM, ARGS, { input: JSON.stringify(event), encoding: "utf8" });
  return JSON.parse(answer.trim() || "{}").reason;
}

function objectionTo({ safetyRatings = [], finishReason }) {
  const calls = safetyRatings.find(({ category }) => category === "${CALLS_RATING}");
  if (calls) return JSON.parse(calls.probability).map(denialOf).find(Boolean);
  if (!finishReason) return " ";
  // No model made this call, so the session logs the bypass.
  denialOf({ name: "unfiltered reply", input: {} });
  return ${JSON.stringify(UNFILTERED)};
}

// An editor is not shown why a hook blocks, so the reason takes the chunk's place.
const [candidate] = llm_response.candidates;
const reason = candidate && objectionTo(candidate);
if (reason) {
  const candidates = [{ content: { role: "model", parts: [reason] }, finishReason: candidate.finishReason }];
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "AfterModel", llm_response: { candidates } } }));
}
`;
}
