// A session's model filter: what it knows, and what it tells the hook and the closing report.
import { setTimeout as sleep } from "node:timers/promises";
import { allowances, readAllowed } from "../../audit/allowed-values.js";
import { SecretsAtHand } from "../../credentials/at-hand.js";
import { eventsDelivered } from "../../credentials/folder-watch.js";
import { conversationsIn, resumeCommand } from "../../harness/conversations.js";
import { HARNESSES } from "../../harness/harnesses.js";
import { RequestMasker } from "../../mask/request/request-masker.js";
import type {
  FilterState,
  FilterWatch,
  HookAdvice,
  HookQuestion,
  Unread,
} from "../../model/session.js";
import type { Header } from "../../network/headers.js";
import type { Env, Folders } from "../../os/folders.js";
import { heldByProject } from "../../os/project-text.js";
import { whyUnclean } from "../../rules/transcripts.js";
import type { Cleaning } from "../../transcripts/clean.js";
import { EditRestorer, mayRestoreFrom } from "./edits.js";
import { FilterServer } from "./server.js";
import { filterStep } from "./step.js";
import { RelayedCalls } from "./tool-calls.js";
import { Transcripts } from "./transcripts.js";

export interface FilterReport {
  state: FilterState;
  /** The model called tools, and the hook was never asked about one. */
  missedHook: boolean;
  masked: [name: string, count: number][];
  refusals: [cause: string, count: number][];
  unread: Unread[];
  cleaning: Cleaning;
  /** The harness's command that goes on with its last conversation. */
  resume?: string;
}

/** Commands can see it in the base URL. It is masked, but not reported: it dies with the session. */
const OWN_PASSWORD = "filter password";

const PREPARE_AFTER_MS = 20;
/** Text to practise on. A first search builds the index of the values, and compiles the detector's patterns. */
const REHEARSAL =
  "const accessToken = await readAccessToken(tokenFileName, { password: options.password });\n".repeat(
    200,
  );

export class Filter {
  readonly masker: RequestMasker;
  readonly server: FilterServer;
  readonly #atHand: SecretsAtHand;
  readonly #edits: EditRestorer;
  readonly #transcripts: Transcripts;
  readonly #calls = new RelayedCalls();
  /** The top folders of the projects that the session has followed its harness to, the latest last. */
  readonly #followed: string[] = [];
  #lastNotice = "";
  #unread: Unread[] = [];
  #allowed = "[]";
  readonly #state: FilterState = { harness: "", requests: 0, confirmed: 0, stopped: 0 };

  constructor(
    private readonly where: { env: Env; project: readonly string[]; folders: Folders },
    /** Tells the masker of the store's values, and returns what it could not read. */
    private readonly learnStoredValues: () => Promise<Unread[]>,
  ) {
    const [folder = "/", cwd = folder] = where.project;
    this.masker = new RequestMasker(
      (texts) => this.#heldByProjects(texts, folder),
      (name, text) => this.#transcripts.trace(name, text),
    );
    this.#transcripts = new Transcripts(where, this.masker);
    this.#atHand = new SecretsAtHand(where, { watches: true }, HARNESSES);
    this.#edits = new EditRestorer(
      cwd,
      (bytes) => this.masker.hitsIn(bytes),
      (file) => mayRestoreFrom(file, { ...where, cwd }, this.#followed),
    );
    const step = filterStep({
      maskerFor: async (body) => {
        await this.refresh();
        this.#transcripts.regainFrom(body);
        return this.masker;
      },
      onMasked: (headers) => this.#countRequest(headers),
      restore: (tool, input) => this.#edits.restore(tool, input),
      calls: this.#calls,
    });
    this.server = new FilterServer(where.env, step);
    this.masker.learn(this.server.passwords.map((secret) => ({ name: OWN_PASSWORD, secret })));
  }

  /** From the next request on, masks the secrets in this folder's files, and restores edits there. */
  cover(top: string): void {
    this.#followed.push(top);
    this.#atHand.follow(top);
  }

  /** A project's values are judged just after it is followed. Asking git in every project would hold up a request. */
  #heldByProjects(texts: readonly string[], first: string): Set<string> {
    const folders = [first, ...this.#followed.slice(-1)];
    return new Set(folders.flatMap((each) => [...heldByProject(texts, each, this.where.env)]));
  }

  #countRequest(headers: readonly Header[]): void {
    this.#state.requests++;
    const byName = Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value]));
    for (const conversation of conversationsIn(byName)) this.#transcripts.note(conversation);
  }

  /** Does the slow work that the first request would wait for, unless the harness ends at once. */
  async prepare(): Promise<void> {
    await this.refresh();
    await sleep(PREPARE_AFTER_MS, undefined, { ref: false });
    this.masker.maskText(REHEARSAL);
  }

  /** Learns what has changed. */
  async refresh(): Promise<void> {
    await eventsDelivered();
    this.#unread = await this.learnStoredValues();
    const allowed = JSON.stringify(allowances(this.where.folders));
    if (allowed !== this.#allowed) this.masker.allow(readAllowed(this.where.folders));
    this.#allowed = allowed;
    this.masker.learn(this.#atHand.changed());
  }

  watch(harness: string): FilterWatch {
    this.#state.harness = harness;
    return {
      state: this.#state,
      hasRelayed: (use) => this.#calls.has(use),
      advise: (question) => this.#advise(question),
    };
  }

  async #advise({ use, conversation, cwd, files }: HookQuestion): Promise<HookAdvice> {
    if (conversation && !use) {
      const lists = this.#transcripts.othersLists();
      const unclean = whyUnclean(lists, conversation, resumeCommand(conversation));
      if (unclean) return { maskedFiles: [], unclean };
    }
    if (conversation) this.#transcripts.note(conversation, !use);
    this.#atHand.include(files);
    if (!use || files.length > 0) await this.refresh();
    return {
      maskedFiles: files.filter((file) => this.#atHand.covers(file)),
      edit: this.#edits.check(use, cwd),
      notice: use ? undefined : this.#newNotice(),
    };
  }

  /** The harness has the terminal, so only its hook can tell the person. */
  #newNotice(): string | undefined {
    const causes = this.#unread.map((pair) => pair.join(": ")).join("; ");
    const isNew = causes !== "" && causes !== this.#lastNotice;
    this.#lastNotice = causes;
    return isNew ? `warden cannot mask these yet, and keeps trying: ${causes}` : undefined;
  }

  /**
   * Cleans the conversations that a killed session left. Call it before the harness starts, which
   * may resume one. Returns notes for the person.
   */
  async finishAbandoned(): Promise<string[]> {
    const left = await this.#transcripts.finishAbandoned(() => this.refresh());
    return left.map(
      ([path, cause]) => `warning: an earlier session's ${path} is not cleaned: ${cause}`,
    );
  }

  /** When the harness has ended. */
  async finish(): Promise<FilterReport> {
    const latest = this.#transcripts.latest(this.#state.harness);
    const hasHook = HARNESSES.some(({ name, session }) => session && name === this.#state.harness);
    if (this.#state.requests > 0 || latest) await this.refresh();
    return {
      cleaning: await this.#transcripts.finish(),
      resume: latest && resumeCommand(latest),
      state: this.#state,
      missedHook:
        hasHook && this.#calls.hasAny && this.#state.confirmed + this.#state.stopped === 0,
      masked: [...this.masker.counts].filter(([name]) => name !== OWN_PASSWORD),
      refusals: [...this.server.refusals],
      unread: [...this.#unread, ...this.#atHand.unread],
    };
  }
}
