// What all the callers in one session share, and a broker for each of them.
import type { AuditEvent } from "../../model/audit-event.js";
import { type Catalog, hasServer, type ServedLane } from "../../model/catalog/catalog.js";
import type { Fields, NamedSecret, Secret } from "../../model/secret.js";
import type { Unread } from "../../model/session.js";
import { storeUserOf } from "../../rules/caller.js";
import type { HeldToken } from "../../stores/openbao/connection/held-token.js";
import { holdLogin } from "../../stores/read-ahead.js";
import { type Broker, createBroker } from "../broker.js";
import { type Binding, Call, type SessionBinding } from "../call.js";
import { type CallerPlace, SessionProjects } from "./projects.js";
import type { ServedCatalog } from "./served-catalog.js";
import { StoredValues } from "./stored-values.js";
import type { WatchedRoute } from "./watched-route.js";

interface Filtering {
  learn(values: readonly NamedSecret[]): void;
  pass(secret: Secret): void;
  sparePlaceholder(placeholder: string): void;
}

interface HostTerms {
  catalogFile: string;
  isIsolated: boolean;
  filtering: Filtering;
  route: WatchedRoute;
}

export class SessionHost {
  /** How many of its writes have landed. */
  writes = 0;
  readonly #projects: SessionProjects;
  readonly #storedValues: StoredValues;
  readonly #store: Pick<SessionBinding, "client" | "learn"> = {
    client: async () => (await this.#heldToken()).client,
    learn: (lane, values) => this.#learn(lane, values),
  };
  #token: Promise<HeldToken> | undefined;

  /** `binding` is the parent's own, with the session's agent as its caller. */
  constructor(
    private readonly binding: Binding,
    private readonly terms: HostTerms,
  ) {
    this.#projects = new SessionProjects(binding, terms);
    this.#storedValues = new StoredValues(binding, this.#projects, this.#store);
  }

  brokerFor(whereabouts: CallerPlace): Broker {
    const { filtering, route, isIsolated } = this.terms;
    const project = this.#projects.ofCaller(whereabouts);
    let served: ServedCatalog | undefined;
    const session: SessionBinding = {
      ...this.#store,
      served: () => (served ??= this.#projects.servedIn(project, whereabouts.catalog)),
      follow: (report) => this.#projects.follow(report),
      uncovered: () => this.#storedValues.uncovered(),
      sparePlaceholders: (all) => all.forEach((each) => filtering.sparePlaceholder(each)),
      pass: (values) => values.forEach((value) => filtering.pass(value)),
      route,
      isIsolated,
      noticed: ({ event, outcome }) => {
        if (event === "write" && outcome === "ok") this.writes++;
      },
    };
    return createBroker({ ...this.binding, cwd: () => project.folder, session });
  }

  /** As far as a person has approved it. */
  catalog(): Promise<Catalog> {
    return this.#projects.first.main.inForce();
  }

  audit(event: AuditEvent): void {
    const catalogFile = this.#projects.first.main.file;
    new Call(this.binding, { open: new Map(), catalogFile }).audit(event);
  }

  /** Starts to renew the token before any call needs it. */
  async holdToken(): Promise<void> {
    const catalog = await this.catalog();
    if (hasServer(catalog) && this.#projects.first.main.approval.isByPerson)
      await this.#heldToken();
  }

  doubtToken(): void {
    void this.#token?.then(
      (token) => token.doubt(),
      () => undefined,
    );
  }

  async #heldToken(): Promise<HeldToken> {
    const { env, caller } = this.binding;
    this.#token ??= holdLogin(env, storeUserOf(caller), (secret) =>
      this.terms.filtering.learn([{ name: "VAULT_TOKEN", secret }]),
    );
    const token = await this.#token;
    await token.refresh();
    return token;
  }

  /** Tells the filter of the store's values that it lacks, and returns the lanes that are not covered. */
  learnStoredValues(): Promise<Unread[]> {
    return this.#storedValues.learn();
  }

  #learn({ id, env, files }: Pick<ServedLane, "id" | "env" | "files">, values: Fields): void {
    const names = new Map(
      Object.entries({ ...files, ...env }).map(([variable, field]) => [field, variable]),
    );
    this.terms.filtering.learn(
      [...values].map(([field, secret]) => ({ name: names.get(field) ?? id, secret })),
    );
  }
}
