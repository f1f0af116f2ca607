import { REQUIRE_SESSION, sessionRequired } from "../managed.js";
import { appendRecord } from "../../audit/log.js";
import type { Surroundings } from "../../catalog/load.js";
import type { AuditEvent, Signature } from "../../model/audit-event.js";
import { explain, WardenError } from "../../model/errors.js";
import type { Conversation, HookAdvice, HookQuestion, ToolUse } from "../../model/session.js";
import type { Finding } from "../../model/shell/hook-finding.js";
import type { Denial } from "../../rules/hook.js";
import { resumeCommand } from "../conversations.js";
import type { Harness, OutputProtocol, ShellProtocol } from "../harness.js";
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

const MAX_CALL_BYTES = 16 * 1024 * 1024;
/** A tool's result may be a whole PDF. */
export const MAX_EVENT_BYTES = 64 * 1024 * 1024;

/** The process that the hook runs in. */
interface HookProcess {
  /** Counts only for an event that names no folder. */
  cwd: () => string;
  /** The words that start warden again. */
  warden: readonly string[];
}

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
  wasRelayed(use: ToolUse): Promise<boolean>;
  logDenial(denial: Omit<Denial, "reason">): Promise<unknown>;
}

/** A refusal, unless it says otherwise. */
type Logged = Omit<Denial, "reason"> & Partial<Pick<AuditEvent, "event" | "outcome">>;

const EXPOSURE: Logged = { event: "unsafe-print", outcome: "ok", rule: "exposed" };
const NO_DECISION = /^(?:sessionStart|postToolUse(?:Failure)?)$/i;

/** Answers one event of a harness. */
export class HookRun {
  #isPrompt = false;
  /** Who the session says the caller is. */
  #signature: Signature | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    private harness: Harness,
    private readonly own: HookProcess,
    private readonly session: HookSession | undefined,
  ) {}

  async answer(readInput: () => Buffer): Promise<HookAnswer> {
    let input: Buffer | undefined;
    try {
      input = readInput();
      return await this.#dispatch(input);
    } catch (error) {
      // Most harnesses take a failed hook as a pass, so a failure has to be a denial.
      const { message, hint } = explain(error);
      const rule = this.session ? "unfiltered" : "failure";
      const reason = `warden: stopped, since ${message}; ${hint}`;
      const output = this.harness.hook.outputs?.find(({ event }) =>
        input?.includes(`"hook_event_name":"${event}"`),
      );
      return output?.stop
        ? this.#logged(output.stop(reason), { rule })
        : this.#deny({ rule, reason });
    }
  }

  async #dispatch(input: Buffer): Promise<HookAnswer> {
    checkSize(input, MAX_EVENT_BYTES);
    const event = parseEvent(input);
    const sender = HARNESSES.find(({ hook }) => hook.eventKey && hook.eventKey in event);
    this.harness = sender ?? this.harness;
    const { outputs, shell, pass } = this.harness.hook;
    const name = event.hook_event_name;
    const output = outputs?.find((each) => each.event === name);
    if (output) return this.#afterTool(event, output);
    if (shell && name === shell.event) return this.#atStart(event, shell);
    // Cursor also runs Claude Code's entries, and has no use for some.
    if (typeof name === "string" && NO_DECISION.test(name)) return { answer: pass };
    checkSize(input, MAX_CALL_BYTES);
    return this.#decide(event);
  }

  async #afterTool(event: Table, protocol: OutputProtocol): Promise<HookAnswer> {
    const { pass } = this.harness.hook;
    // With the session's parent gone, the hook masks.
    const isFiltered = await this.session?.wasRelayed(toolUseOf(event)).catch(() => false);
    if (isFiltered || !(protocol.key in event)) return { answer: pass };
    const { answerOutput } = await import("./output.js");
    const cwd = (): string => folderOf(event, this.own.cwd);
    const { answer = pass, trouble } = await answerOutput(event, protocol, this.surroundings, cwd);
    if (trouble === "exposed") return this.#logged(answer, EXPOSURE);
    return trouble ? this.#logged(answer, { rule: trouble }) : { answer };
  }

  async #atStart(event: Table, shell: ShellProtocol): Promise<HookAnswer> {
    const { startWarning } = await import("./start.js");
    const cwd = (): string => folderOf(event, this.own.cwd);
    const systemMessage = await startWarning(shell, this.surroundings, this.own.warden, cwd);
    return { answer: systemMessage ? { systemMessage } : undefined };
  }

  async #decide(event: Table): Promise<HookAnswer> {
    const { surroundings } = this;
    const { cwd } = this.own;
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
    if (use && (advice?.edit?.isCertain || addsMarker(call, use, advice !== undefined)))
      return this.#deny({ rule: "marker", reason: markerDenial(advice) });
    const denial =
      (await judge(call, surroundings, findings, advice?.maskedFiles)) ??
      (advice ? undefined : await this.#judgeUnfiltered(event, question.cwd));
    return denial ? this.#deny(denial) : this.#pass(findings, advice?.notice);
  }

  /** For text that the event itself holds, and that no filter will mask. */
  async #judgeUnfiltered(event: Table, cwd: string): Promise<Denial | undefined> {
    const { promptEvent, contentEvent } = this.harness.hook;
    const { hook_event_name: name, content } = event;
    if (promptEvent && name === promptEvent)
      return (await import("./prompt.js")).judgePrompt(event, this.surroundings, cwd);
    if (contentEvent && name === contentEvent && typeof content === "string")
      return (await import("./prompt.js")).judgeContent(content, this.surroundings, cwd);
    return undefined;
  }

  async #pass(findings: readonly Finding[], notice: string | undefined): Promise<HookAnswer> {
    const { hook } = this.harness;
    const caution =
      findings.length > 0 && (await import("../../rules/hook.js")).warningFor(findings);
    const forModel = caution ? hook.warn?.(caution) : undefined;
    const forPerson = notice ? (hook.tell?.(notice) ?? { systemMessage: notice }) : undefined;
    return { answer: forModel || forPerson ? { ...forModel, ...forPerson } : hook.pass };
  }

  #deny({ reason, ...details }: Denial): Promise<HookAnswer> {
    const { hook } = this.harness;
    if (!this.#isPrompt) return this.#logged(hook.deny(reason), details);
    return this.#logged(hook.stopPrompt?.(reason) ?? { decision: "block", reason }, details);
  }

  async #logged(answer: object | undefined, details: Logged): Promise<HookAnswer> {
    try {
      await this.#log(details);
      return { answer };
    } catch {
      return { answer, warning: "warning: the audit log could not be written" };
    }
  }

  async #log(details: Logged): Promise<void> {
    try {
      if (this.session && details !== EXPOSURE) {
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

function checkSize(input: Buffer, limit: number): void {
  if (input.length <= limit) return;
  const cause = `the tool call is over the limit of ${MAX_CALL_BYTES >> 20} MiB, or ${MAX_EVENT_BYTES >> 20} MiB with its result, so it cannot be checked`;
  throw new WardenError("guard", cause, "make several smaller calls");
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
