// Sees to it that a session's conversations are cleaned: at its end, or else by the next session.
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { keyOf } from "../../audit/record-secret-file.js";
import { secretsOfVariables } from "../../credentials/secrets.js";
import { cleanTranscripts, CONVERSATION_ID } from "../../harness/conversations.js";
import type { KnownSecret } from "../../mask/request/known-values.js";
import type { RequestMasker } from "../../mask/request/request-masker.js";
import type { Conversation } from "../../model/session.js";
import { makeFolder } from "../../os/files.js";
import type { Env, Folders } from "../../os/folders.js";
import type { Cleaning, Masking } from "../../transcripts/clean.js";
import { Tracer } from "../../transcripts/traces.js";
import {
  abandonedLists,
  type Origin,
  uncleanFolder,
  type UncleanList,
} from "../../transcripts/unclean.js";

const NAMES_PLACE = /(?:HOME|DIR|_DB)$/;

export class Transcripts {
  /** The most recently active is last. */
  readonly #conversations = new Map<string, Conversation>();
  readonly #prompted = new Set<string>();
  readonly #written = new Set<string>();
  readonly #origin: Origin;
  readonly #file: string;
  /** By their files, the lists of this project that could not be finished, with a search for their values. */
  readonly #adopted = new Map<string, (bytes: Buffer) => KnownSecret[]>();
  #tracer: Tracer | undefined;

  constructor(
    private readonly where: { env: Env; project: readonly string[]; folders: Folders },
    private readonly masker: RequestMasker,
  ) {
    const { env, project, folders } = where;
    const places = Object.entries(env).filter(
      ([name, path]) => NAMES_PLACE.test(name) && path?.startsWith("/"),
    );
    this.#origin = {
      v: 1,
      pid: process.pid,
      since: Date.now(),
      project,
      env: Object.fromEntries(places),
    };
    this.#file = join(uncleanFolder(folders), `${this.#origin.since}-${process.pid}.jsonl`);
  }

  note(conversation: Conversation, isPrompt = false): void {
    const { id } = conversation;
    if (!CONVERSATION_ID.test(id)) return;
    const key = JSON.stringify(conversation);
    const isFirst = this.#conversations.size === 0;
    this.#conversations.delete(key);
    this.#conversations.set(key, conversation);
    if (isPrompt) this.#prompted.add(id);
    this.#append(() => [conversation]);
    // The next session will have another terminal's.
    if (isFirst)
      for (const { name, value } of secretsOfVariables(this.where.env)) this.trace(name, value);
  }

  trace(name: string, value: string): void {
    this.#append(() =>
      (this.#tracer ??= new Tracer(keyOf(this.where.folders))).tracesOf(name, value),
    );
  }

  /** The one that the person was last in. */
  latest(harness: string): Conversation | undefined {
    const own = [...this.#conversations.values()].filter((each) => each.harness === harness);
    return own.findLast(({ id }) => this.#prompted.has(id)) ?? own.at(-1);
  }

  /** The lists that this session cannot finish, since it does not know their project's values. */
  othersLists(): UncleanList[] {
    return abandonedLists(this.where.folders).filter(({ file }) => !this.#adopted.has(file));
  }

  /** `learn` brings the masker up to date. Returns what is left. */
  async finishAbandoned(learn: () => Promise<void>): Promise<Cleaning["left"]> {
    const { env, project, folders } = this.where;
    const left: Cleaning["left"] = [];
    for (const list of abandonedLists(folders)) {
      const [top = ""] = list.project;
      if (top !== project[0] && existsSync(top)) continue;
      await learn();
      const find = new Tracer(keyOf(folders)).finderOf(list.traces);
      const regaining: Masking = {
        hitsIn: (bytes) => (this.masker.learn(find(bytes)), this.masker.hitsIn(bytes)),
        knownHitsIn: (bytes) => this.masker.knownHitsIn(bytes),
      };
      const others = Object.entries(env).filter(([name]) => !NAMES_PLACE.test(name));
      const cleaning = await clean(
        { ...list, env: { ...Object.fromEntries(others), ...list.env } },
        regaining,
      );
      left.push(...cleaning.left);
      if (cleaning.left.length > 0) this.#adopted.set(list.file, find);
    }
    return left;
  }

  /** A record that could not be cleaned may bring a value that only its own session knew. */
  regainFrom(request: Buffer): void {
    for (const find of this.#adopted.values()) this.masker.learn(find(request));
  }

  finish(): Promise<Cleaning> {
    const conversations = [...this.#conversations.values()];
    return clean(
      { ...this.#origin, env: this.where.env, file: this.#file, conversations },
      this.masker,
    );
  }

  #append(entries: () => object[]): void {
    try {
      const lines = [this.#origin, ...entries()].map((entry) => `${JSON.stringify(entry)}\n`);
      const fresh = lines.filter((line) => !this.#written.has(line));
      if (fresh.length === 0) return;
      makeFolder(uncleanFolder(this.where.folders));
      appendFileSync(this.#file, fresh.join(""), { mode: 0o600 });
      for (const line of fresh) this.#written.add(line);
    } catch {
      // The list serves only after a kill, so a full disk must not stop a request. The next one tries again.
    }
  }
}

async function clean(list: Omit<UncleanList, "traces">, masking: Masking): Promise<Cleaning> {
  const { conversations, project, env, since, file } = list;
  const all: Cleaning = { cleaned: [], kept: [], left: [] };
  for (const harness of new Set(conversations.map((each) => each.harness))) {
    const ids = conversations.filter((each) => each.harness === harness).map(({ id }) => id);
    const { cleaned, kept, left } = await cleanTranscripts(
      { harness, ids, env, cwd: project.at(-1) ?? "/", since },
      masking,
    );
    all.cleaned.push(...cleaned);
    all.kept.push(...kept);
    all.left.push(...left);
  }
  if (all.left.length === 0) rmSync(file, { force: true });
  return all;
}
