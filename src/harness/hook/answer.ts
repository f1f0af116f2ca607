import { appendRecord } from "../../audit/log.js";
import type { Surroundings } from "../../catalog/load.js";
import type { Signature } from "../../model/audit-event.js";
import { explain } from "../../model/errors.js";
import type { Conversation, HookAdvice, HookQuestion } from "../../model/session.js";
import type { Denial } from "../../rules/hook.js";
import { resumeCommand } from "../conversations.js";
import type { Harness } from "../harness.js";
import { cursor } from "../cursor/setup.js";
import {
  conversationOf,
  folderOf,
  isPromptEvent,
  parseEvent,
  toolCallOf,
  toolUseOf,
} from "./event.js";
import { findingsIn, judge } from "./judge.js";
import { addsMarker, markerDenial } from "./markers.js";

interface HookAnswer {
  /** In the harness's own protocol. A pass never says "allow", which would skip the user's own approval. */
  answer: object | undefined;
  warning?: string;
}

/** Asks a session's parent whether a tool call, or with none a prompt, is on the filter's route. */
export type ConfirmRoute = (
  question: HookQuestion,
) => Promise<{ reason?: string; signature: Signature; advice?: HookAdvice }>;

/** `cwd` counts only for an event that names no folder. `confirm` is there inside a session. */
export async function answerEvent(
  surroundings: Surroundings,
  named: Harness,
  readInput: () => Buffer,
  cwd: () => string,
  confirm?: ConfirmRoute,
  logInParent?: (denial: Omit<Denial, "reason">) => Promise<unknown>,
): Promise<HookAnswer> {
  let harness = named;
  let deny = (reason: string): object => harness.deny(reason);
  // The caller is the harness's agent, though no marker may reach a hook's environment.
  let signature: Signature | undefined;
  let denial: Denial | undefined;
  let notice: string | undefined;
  let caution: string | undefined;
  try {
    const event = parseEvent(readInput());
    // Cursor also runs Claude Code's hook, but expects the answer in Cursor's protocol.
    if ("cursor_version" in event) harness = cursor;
    const isPrompt = isPromptEvent(event);
    if (isPrompt) deny = (reason) => ({ decision: "block", reason });
    const call = toolCallOf(event, cwd, harness.searchShowsLines);
    const use = isPrompt ? undefined : toolUseOf(event);
    const findings = findingsIn(call, surroundings);
    const files = findings.flatMap((each) => (each.kind === "print" && each.leak.file) || []);
    const conversation = conversationOf(event, harness.name);
    const route = await confirm?.({ use, conversation, files, cwd: folderOf(event, cwd) });
    const unclean = route?.advice
      ? route.advice.unclean
      : isPrompt && (await whyUncleanHere(surroundings, conversation));
    notice = route?.advice?.notice;
    signature = route?.signature;
    if (route?.reason) denial = { reason: route.reason, rule: "unfiltered" };
    else if (unclean) denial = { reason: unclean, rule: "unclean" };
    else if (use && (route?.advice?.edit?.isCertain || addsMarker(call, use)))
      denial = { reason: markerDenial(route?.advice), rule: "marker" };
    else denial = await judge(call, surroundings, findings, route?.advice?.maskedFiles);
    if (findings.length > 0) caution = (await import("../../rules/hook.js")).warningFor(findings);
  } catch (error) {
    // Most harnesses take a failed hook as a pass.
    const { message, hint } = explain(error);
    denial = {
      reason: `warden: stopped, since ${message}; ${hint}`,
      rule: confirm ? "unfiltered" : "failure",
    };
  }
  if (!denial) {
    const warned = caution ? harness.warn?.(caution) : undefined;
    const told = notice ? (harness.tell?.(notice) ?? { systemMessage: notice }) : undefined;
    return { answer: (warned ?? told) ? { ...warned, ...told } : harness.pass };
  }
  const { reason, ...details } = denial;
  // Where the parent is gone, the log may still be within reach.
  if (
    await logInParent?.(details).then(
      () => true,
      () => false,
    )
  )
    return { answer: deny(reason) };
  signature ??= { caller: surroundings.env.WARDEN_AGENT_ID || harness.name, agent: true };
  try {
    appendRecord(surroundings.folders, {
      ...signature,
      event: "refusal",
      mode: "hook",
      outcome: "refused",
      ...details,
    });
    return { answer: deny(reason) };
  } catch {
    return { answer: deny(reason), warning: "warning: the audit log could not be written" };
  }
}

/** Where no filter runs. The harness has read its records by now, so cleaning them would come too late. */
async function whyUncleanHere(
  { folders }: Surroundings,
  conversation?: Conversation,
): Promise<string | undefined> {
  const { abandonedLists } = await import("../../transcripts/unclean.js");
  const { whyUnclean } = await import("../../rules/transcripts.js");
  return (
    conversation && whyUnclean(abandonedLists(folders), conversation, resumeCommand(conversation))
  );
}
