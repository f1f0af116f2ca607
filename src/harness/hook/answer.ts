import { REQUIRE_SESSION, sessionRequired } from "../managed.js";
import { appendRecord } from "../../audit/log.js";
import type { Surroundings } from "../../catalog/load.js";
import type { Signature } from "../../model/audit-event.js";
import { explain } from "../../model/errors.js";
import type { Conversation, HookAdvice, HookQuestion } from "../../model/session.js";
import type { Finding } from "../../model/shell/hook-finding.js";
import type { Denial } from "../../rules/hook.js";
import { resumeCommand } from "../conversations.js";
import type { Harness } from "../harness.js";
import { HARNESSES } from "../harnesses.js";
import type { Table } from "../routes/settings.js";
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

/** The session that the hook runs in. */
export interface HookSession {
  /** Asks whether a tool call, or with none a prompt, is on the filter's route. */
  confirmRoute(
    question: HookQuestion,
  ): Promise<{ reason?: string; signature: Signature; advice?: HookAdvice }>;
  logDenial(denial: Omit<Denial, "reason">): Promise<unknown>;
}

/** Answers one event of a harness. */
export class HookRun {
  #isPrompt = false;
  /** Who the session says the caller is. */
  #signature: Signature | undefined;

  /** `cwd` counts only for an event that names no folder. */
  constructor(
    private readonly surroundings: Surroundings,
    private harness: Harness,
    private readonly cwd: () => string,
    private readonly session: HookSession | undefined,
  ) {}

  async answer(readInput: () => Buffer): Promise<HookAnswer> {
    try {
      return await this.#decide(parseEvent(readInput()));
    } catch (error) {
      // Most harnesses take a failed hook as a pass, so a failure has to be a denial.
      const { message, hint } = explain(error);
      const rule = this.session ? "unfiltered" : "failure";
      return this.#deny({ rule, reason: `warden: stopped, since ${message}; ${hint}` });
    }
  }

  async #decide(event: Table): Promise<HookAnswer> {
    const { surroundings, cwd } = this;
    const sender = HARNESSES.find(({ hook }) => hook.eventKey && hook.eventKey in event);
    this.harness = sender ?? this.harness;
    this.#isPrompt = isPromptEvent(event);
    const call = toolCallOf(event, cwd, this.harness.hook.searchShowsLines);
    const use = this.#isPrompt ? undefined : toolUseOf(event);
    const findings = findingsIn(call, surroundings);
    const files = findings.flatMap((each) => (each.kind === "print" && each.leak.file) || []);
    const conversation = conversationOf(event, this.harness.name);
    const question = { use, conversation, files, cwd: folderOf(event, cwd) };
    const { reason, signature, advice } = (await this.session?.confirmRoute(question)) ?? {};
    this.#signature = signature;
    if (reason) return this.#deny({ rule: "unfiltered", reason });
    if (!advice && surroundings.env[REQUIRE_SESSION])
      return this.#deny({ rule: "unfiltered", reason: sessionRequired(this.harness) });

    const mustLookHere = this.#isPrompt && !advice;
    const unclean = mustLookHere
      ? await whyUncleanHere(surroundings, conversation)
      : advice?.unclean;
    if (unclean) return this.#deny({ rule: "unclean", reason: unclean });
    if (use && (advice?.edit?.isCertain || addsMarker(call, use)))
      return this.#deny({ rule: "marker", reason: markerDenial(advice) });
    const denial = await judge(call, surroundings, findings, advice?.maskedFiles);
    return denial ? this.#deny(denial) : this.#pass(findings, advice?.notice);
  }

  async #pass(findings: readonly Finding[], notice: string | undefined): Promise<HookAnswer> {
    const { hook } = this.harness;
    const caution =
      findings.length > 0 && (await import("../../rules/hook.js")).warningFor(findings);
    const forModel = caution ? hook.warn?.(caution) : undefined;
    const forPerson = notice ? (hook.tell?.(notice) ?? { systemMessage: notice }) : undefined;
    return { answer: forModel || forPerson ? { ...forModel, ...forPerson } : hook.pass };
  }

  async #deny({ reason, ...details }: Denial): Promise<HookAnswer> {
    const answer = this.#isPrompt ? { decision: "block", reason } : this.harness.hook.deny(reason);
    try {
      await this.#log(details);
      return { answer };
    } catch {
      return { answer, warning: "warning: the audit log could not be written" };
    }
  }

  async #log(details: Omit<Denial, "reason">): Promise<void> {
    try {
      if (this.session) {
        await this.session.logDenial(details);
        return;
      }
    } catch {
      // The session's parent is gone, but the log may still be within reach.
    }
    const { env, folders } = this.surroundings;
    // The caller is the harness's agent, even if no marker reaches a hook's environment.
    const signature = this.#signature ?? {
      caller: env.WARDEN_AGENT_ID || this.harness.name,
      agent: true,
    };
    appendRecord(folders, {
      ...signature,
      event: "refusal",
      mode: "hook",
      outcome: "refused",
      ...details,
    });
  }
}

/** For a prompt outside a session. The harness has read its records by now, so cleaning them would come too late. */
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
