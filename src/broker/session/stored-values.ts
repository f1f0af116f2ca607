// Keeps a session's filter told of what the store holds. Its reads are no deliveries, and leave no record.
import { setTimeout as sleep } from "node:timers/promises";
import { HandledLanes } from "../../audit/handled.js";
import {
  type Catalog,
  fieldsOf,
  isShared,
  partIn,
  type ServedLane,
  servedLanes,
} from "../../model/catalog/catalog.js";
import { explain } from "../../model/errors.js";
import type { Unread } from "../../model/session.js";
import { BadToken, dataPath } from "../../model/store.js";
import { AT_ONCE, mapConcurrently } from "../../os/concurrently.js";
import { signatureOf } from "../../rules/caller.js";
import { isReadAhead } from "../../rules/session.js";
import {
  localStamp,
  readerFor,
  type SecretToRead,
  type StoredVersion,
} from "../../stores/read-ahead.js";
import { groupBy } from "../../text/text.js";
import { secretsIn } from "../access/secret-fields.js";
import type { Binding, SessionBinding } from "../call.js";
import type { Project } from "./project.js";
import type { SessionProjects } from "./projects.js";

/** How long a request waits for a server. */
const WAIT_MS = 5000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const MOST_NAMED = 20;
const NO_ANSWER = "the store has not answered yet";

interface WatchedSecret {
  lane: ServedLane;
  catalog: Catalog;
  /** It has been read, or is being tried. */
  isSought?: true;
}

interface Wanted extends SecretToRead {
  key: string;
  /** Why it is not read yet. */
  cause: string;
  awaitsRetry?: boolean;
}

export class StoredValues {
  readonly #log: HandledLanes;
  #logFault: Unread[] = [];
  #catalogs: Catalog[] = [];
  #localStamp: string | undefined;
  /** The key holds everything that decides which of a lane's values are masked. */
  #watched = new Map<string, WatchedSecret>();
  readonly #unread = new Map<string, Wanted>();
  #looking: Promise<unknown> = Promise.resolve();
  #reading: Promise<unknown> = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly binding: Binding,
    private readonly projects: SessionProjects,
    private readonly session: Pick<SessionBinding, "client" | "learn">,
  ) {
    this.#log = new HandledLanes(binding.folders);
  }

  /** Reads what is new, and returns what is still not covered. With nothing new it asks no server. */
  async learn(): Promise<Unread[]> {
    const look = this.#looking.then(() => this.#look());
    this.#looking = look.catch(() => undefined);
    await look;
    await this.#reading;
    return this.uncovered();
  }

  /** One entry for each cause. It reads nothing. */
  uncovered(): Unread[] {
    const byCause = new Map<string, Set<string>>();
    for (const { lane, cause } of this.#unread.values())
      byCause.set(cause, (byCause.get(cause) ?? new Set<string>()).add(lane.id));
    return [
      ...[...byCause].map(([cause, ids]): Unread => [nameLanes([...ids]), cause]),
      ...this.#logFault,
    ];
  }

  async #look(): Promise<void> {
    await this.#followCatalogs();
    const isLocalChanged = this.#hasLocalStoreChanged();
    const justHandled = await this.#handledSinceLastLook();
    const due: Wanted[] = [];
    for (const [key, secret] of this.#watched) {
      const { lane, catalog, isSought } = secret;
      const logged = this.#log.versions.get(lane.id);
      const isDue = !isShared(catalog, lane)
        ? !isSought || isLocalChanged
        : justHandled.has(lane.id) || (!isSought && isReadAhead(lane, logged !== undefined));
      if (!isDue) continue;
      secret.isSought = true;
      const versions = isSought && !this.#unread.has(key) ? justHandled.get(lane.id) : logged;
      due.push({ key, lane, catalog, versions: versions ?? new Set(), cause: NO_ANSWER });
    }
    if (due.length === 0) return;
    for (const wanted of due) this.#unread.set(wanted.key, wanted);
    const bounded = Promise.race([this.#read(due), sleep(WAIT_MS, undefined, { ref: false })]);
    this.#reading = this.#reading.then(() => bounded);
  }

  async #followCatalogs(): Promise<void> {
    const projects = await Promise.all(this.projects.all().map(catalogsToMask));
    const catalogs = projects.flatMap(({ masked }) => masked);
    const before = this.#catalogs;
    if (catalogs.length === before.length && catalogs.every((each, at) => each === before[at]))
      return;
    this.#catalogs = catalogs;
    this.#watched = new Map(
      projects
        .flatMap(secretsToWatch)
        .map(([key, secret]) => [key, this.#watched.get(key) ?? secret]),
    );
    for (const key of this.#unread.keys()) if (!this.#watched.has(key)) this.#unread.delete(key);
  }

  #hasLane({ shared }: { shared: boolean }): boolean {
    return this.#catalogs.some((catalog) =>
      servedLanes(catalog).some((lane) => isShared(catalog, lane) === shared),
    );
  }

  #hasLocalStoreChanged(): boolean {
    if (!this.#hasLane({ shared: false })) return false;
    const before = this.#localStamp;
    this.#localStamp = localStamp(this.binding.folders);
    return before === undefined || before !== this.#localStamp;
  }

  /** The versions by lane. It goes by a lane's id alone, since a project may have moved or have several clones. */
  async #handledSinceLastLook(): Promise<Map<string, Set<number>>> {
    const handled = new Map<string, Set<number>>();
    if (!this.#hasLane({ shared: true })) return handled;
    const own = signatureOf(this.binding.caller).session;
    const unread = new Set([...this.#unread.values()].map(({ lane }) => lane.id));
    try {
      await this.#log.catchUp((lane, { session, version }) => {
        // The filter was told of what this session handled.
        if (session === own && !unread.has(lane)) return;
        const versions = handled.get(lane) ?? new Set();
        handled.set(lane, version ? versions.add(version) : versions);
      });
      this.#logFault = [];
    } catch (error) {
      this.#logFault = [["the versions that the audit log names", explain(error).message]];
    }
    return handled;
  }

  /** Never fails: what it cannot read keeps its cause, and is tried again. */
  async #read(due: readonly Wanted[]): Promise<void> {
    // A server's roles are named after the catalog.
    const readers = new Map(
      [...groupBy(due, ({ catalog }) => catalog.name ?? "")].map(([name, group]) => [
        name,
        readerFor(group, this.binding.folders, this.session.client),
      ]),
    );
    const outages: Error[] = [];
    // What has been on this machine is the likeliest to show in a request.
    const inOrder = due.toSorted((a, b) => b.versions.size - a.versions.size);
    await mapConcurrently(inOrder, async (wanted) => {
      try {
        // Once more reads have failed than run at once, the server is down, and is not asked again.
        const outage = outages[AT_ONCE];
        if (outage && isShared(wanted.catalog, wanted.lane)) throw outage;
        let newest: StoredVersion | undefined;
        const read = readers.get(wanted.catalog.name ?? "");
        for await (const version of read?.(wanted) ?? []) {
          newest ??= version;
          this.session.learn(wanted.lane, await secretsIn(wanted.lane, version, newest));
        }
        if (this.#unread.get(wanted.key) === wanted) this.#unread.delete(wanted.key);
      } catch (error) {
        const failure = explain(error);
        if (failure.code === "unreachable" || failure instanceof BadToken) outages.push(failure);
        else if (failure.code === "denied") wanted.wasDenied = true;
        wanted.cause = failure.message;
        wanted.awaitsRetry = true;
      }
    });
    this.#planRetry();
  }

  #planRetry(): void {
    if (this.#unread.size === 0) this.#retryMs = FIRST_RETRY_MS;
    const failed = (): Wanted[] =>
      [...this.#unread.values()].filter(({ awaitsRetry }) => awaitsRetry);
    if (this.#retry || failed().length === 0) return;
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      const due = failed();
      for (const wanted of due) wanted.awaitsRetry = false;
      void this.#read(due);
    }, this.#retryMs).unref();
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }
}

interface ProjectCatalogs {
  masked: Catalog[];
  /** Only the first of these that has a lane can say that a field of it is public. */
  trusted: Catalog[];
}

async function catalogsToMask(project: Project): Promise<ProjectCatalogs> {
  const masked: Catalog[] = [];
  const trusted: Catalog[] = [];
  for (const served of project.checkouts()) {
    // Breaking the file, or taking a lane out of it, must not uncover a value.
    const inForce = await served.inForce().catch(() => undefined);
    const recorded = served.recorded();
    // What no person has approved must not send their token anywhere. The local store takes none.
    const approved = served.approval.isByPerson ? recorded : localPartOf(recorded);
    trusted.push(inForce ?? approved);
    masked.push(approved, inForce ? localPartOf(await served.file.load()) : approved);
  }
  return { masked, trusted };
}

const localParts = new WeakMap<Catalog, Catalog>();

/** The same object each time, since a new one counts as a change. */
function localPartOf(catalog: Catalog): Catalog {
  const part = localParts.get(catalog) ?? partIn(catalog, "local");
  localParts.set(catalog, part);
  return part;
}

function secretsToWatch({ masked, trusted }: ProjectCatalogs): [key: string, WatchedSecret][] {
  const publicOf = new Map(
    trusted
      .toReversed()
      .flatMap(servedLanes)
      .map((lane) => [lane.id, lane.public]),
  );
  return [...new Set(masked)].flatMap((catalog) =>
    servedLanes(catalog)
      .filter((lane) => !isShared(catalog, lane) || isReadAhead(lane, true))
      .map((each): [string, WatchedSecret] => {
        const lane = { ...each, public: publicOf.get(each.id) };
        const place = [catalog.store, catalog.project, dataPath(lane)];
        const limits = [
          fieldsOf(lane),
          lane.public,
          lane.risk,
          lane.dotenv,
          isReadAhead(lane, false),
        ];
        return [JSON.stringify([lane.id, place, limits]), { lane, catalog }];
      }),
  );
}

function nameLanes(ids: readonly string[]): string {
  const more = ids.length > MOST_NAMED ? ` and ${ids.length - MOST_NAMED} more` : "";
  return `${ids.length > 1 ? "lanes" : "lane"} ${ids.slice(0, MOST_NAMED).join(", ")}${more}`;
}
