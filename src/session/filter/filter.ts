// The filter's server, with all that it has to know.
import { setTimeout as sleep } from "node:timers/promises";
import { allowances, readAllowed } from "../../audit/allowed-values.js";
import { SecretsAtHand } from "../../credentials/at-hand.js";
import { eventsDelivered } from "../../credentials/folder-watch.js";
import { RequestMasker } from "../../mask/request/request-masker.js";
import type { FilterState, FilterWatch, HookAdvice, HookQuestion, Unread } from "../../model/session.js";
import type { Env, Folders } from "../../os/folders.js";
import { heldByProject } from "../../os/project-text.js";
import { EditRestorer, mayRestoreFrom } from "./edits.js";
import { FilterServer } from "./server.js";

export interface FilterReport {
  state: FilterState;
  /** The model called tools, and the hook was never asked about one. */
  missedHook: boolean;
  masked: [name: string, count: number][];
  refusals: [cause: string, count: number][];
  unread: Unread[];
}

/** Commands inherit it in the base URL. It ends with the session, so the report leaves it out. */
const OWN_PASSWORD = "filter password";

const PREPARE_AFTER_MS = 20;
/** Searching any text builds the index of the values, and compiles the detector's patterns. */
const REHEARSAL =
  "const accessToken = await readAccessToken(tokenFileName, { password: options.password });\n".repeat(200);

export class Filter {
  readonly masker: RequestMasker;
  readonly server: FilterServer;
  readonly #atHand: SecretsAtHand;
  readonly #edits: EditRestorer;
  #unread: Unread[] = [];
  #allowed = "[]";
  readonly #state: FilterState = { harness: "", requests: 0, confirmed: 0, stopped: 0 };

  constructor(
    private readonly where: { env: Env; project: readonly string[]; folders: Folders },
    /** Tells the masker of the store's values, and returns what it could not read. */
    private readonly learnStoredValues: () => Promise<Unread[]>,
  ) {
    const [folder = "/", cwd = folder] = where.project;
    this.masker = new RequestMasker((texts) => heldByProject(texts, folder, where.env));
    this.#atHand = new SecretsAtHand(where, { watches: true });
    this.#edits = new EditRestorer(
      cwd,
      (bytes) => this.masker.hitsIn(bytes),
      (file) => mayRestoreFrom(file, { ...where, cwd }),
    );
    this.server = new FilterServer(
      where.env,
      async () => (await this.refresh(), this.masker),
      () => this.#state.requests++,
      (tool, input) => this.#edits.restore(tool, input),
    );
    this.masker.learn([{ name: OWN_PASSWORD, secret: this.server.password }]);
  }

  /** Does what would slow the first request, unless the harness ends at once. */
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
      hasRelayed: (use) => this.server.calls.has(use),
      advise: (question) => this.#advise(question),
    };
  }

  async #advise({ use, cwd, files }: HookQuestion): Promise<HookAdvice> {
    if (files.length > 0) {
      this.#atHand.include(files);
      await this.refresh();
    }
    return {
      maskedFiles: files.filter((file) => this.#atHand.covers(file)),
      edit: this.#edits.check(use, cwd),
    };
  }

  /** When the harness has ended. */
  async finish(): Promise<FilterReport> {
    await this.refresh();
    return {
      state: this.#state,
      missedHook: this.server.calls.hasAny && this.#state.confirmed + this.#state.stopped === 0,
      masked: [...this.masker.counts].filter(([name]) => name !== OWN_PASSWORD),
      refusals: [...this.server.refusals],
      unread: [...this.#unread, ...this.#atHand.unread],
    };
  }
}
