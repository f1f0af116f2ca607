// Opens the filter to the session's harness, and on stricter terms to those that the agent starts.
import type { NestedProxyTerms } from "../../broker/session/watched-route.js";
import { ASK_AWS_CLI, AWS_LOGIN_VARIABLES } from "../../credentials/aws-login.js";
import { WardenError } from "../../model/errors.js";
import type { OpenProxy, ProxyTerms } from "../../model/session.js";
import type { Env } from "../../os/folders.js";
import type { FilterServer } from "./server.js";

const MOST_PROXIES = 100;

export class Entrances {
  #relay: string | undefined;
  readonly #nested = new Map<string, Promise<OpenProxy>>();

  /** `env` is the parent's. */
  constructor(
    private readonly server: FilterServer,
    private readonly isIsolated: boolean,
    private readonly env: Env,
  ) {}

  proxy(terms: ProxyTerms, env: Env, command = ASK_AWS_CLI): Promise<OpenProxy> {
    return this.server.openProxy(terms, { env, awsCommand: this.isIsolated ? undefined : command });
  }

  /** One serves them all. A harness may get its address as an argument. */
  nestedRelay(): string {
    if (this.#relay === undefined) {
      this.#relay = this.server.openRelay();
      this.server.guardAgainstReadersOf([this.#relay]);
    }
    return this.#relay;
  }

  /** The agent chooses a login, and no file, command or further proxy. */
  nestedProxy(terms: NestedProxyTerms): Promise<OpenProxy> {
    const key = JSON.stringify(terms);
    const open = this.#nested.get(key);
    if (open) return open;
    if (this.#nested.size >= MOST_PROXIES) {
      const cause = `this session has opened ${MOST_PROXIES} proxies, which is its limit`;
      throw new WardenError("refused", cause, "ask a person to start a new session");
    }
    const login = AWS_LOGIN_VARIABLES.map((name) => [name, terms.awsLogin[name]] as const);
    const opening = this.proxy(terms, { ...this.env, ...Object.fromEntries(login) });
    this.#nested.set(key, opening);
    return opening;
  }
}
