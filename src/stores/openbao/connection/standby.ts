// An OpenBao standby answers reads from its own copy, which may lag. Some versions also fail
// requests that they should pass on to the leader.
import { Secret } from "../../../model/secret.js";
import { ignoringStatus, rejected } from "./failures.js";
import type { ServerReply, ServerRequest } from "./request.js";
import { retryWhileStale } from "./retry.js";
import type { Connection } from "./settings.js";
import { isDowngrade, NoReply } from "./transport.js";

interface NodeState {
  ha_enabled?: boolean;
  is_self?: boolean;
  performance_standby?: boolean;
  leader_address?: string;
}

const LEADER_KNOWN_MS = 5000;

type SendTo = <Data>(address: string, request: ServerRequest) => Promise<ServerReply<Data>>;

export class Standby {
  #leader: { address: Promise<string | undefined>; until: number } | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly sendTo: SendTo,
  ) {}

  /** Whether a standby answers at the store's address. A null `token` asks without a token. */
  async isAnswering(token?: null): Promise<boolean> {
    return (await this.#leaderElsewhere(token)) !== undefined;
  }

  /** Sends to the store's address. If a standby fails a `needsLeader` request, tries the leader. */
  async send<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    const { socketPath, url, address, followRedirect } = this.connection;
    try {
      return await this.sendTo(socketPath ? url.origin : address, request);
    } catch (error) {
      if (!request.needsLeader || !followRedirect || !rejected(error, 500)) throw error;
      const leader = (await this.#leaderElsewhere(null)) ?? "";
      if (!URL.canParse(leader) || isDowngrade(url, new URL(leader))) throw error;
      return this.sendTo<Data>(new URL(leader).origin, request).catch((second: unknown) => {
        throw second instanceof NoReply ? error : second;
      });
    }
  }

  /**
   * Reads from the leader. A standby passes on every request for a wrapped reply, so this asks for
   * one. That works even where the leader's own address is out of reach.
   */
  async readFresh<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    if (!(await this.isAnswering())) return this.send(request);
    const wrapped = await this.send<Data>({ ...request, wrapTtl: 60, needsLeader: true }).catch(
      ignoringStatus(500),
    );
    if (!wrapped?.wrap_info) return wrapped ?? this.send(request);
    const token = new Secret(wrapped.wrap_info.token);
    const unwrap = {
      method: "POST",
      path: "sys/wrapping/unwrap",
      token,
      parse: request.parse,
      needsLeader: true,
    } as const;
    return retryWhileStale(
      (error) => rejected(error, 400),
      () => this.send<Data>(unwrap),
    );
  }

  /** The leader's address, if the node that answers is a standby. */
  #leaderElsewhere(token?: null): Promise<string | undefined> {
    if (this.#leader && this.#leader.until > Date.now()) return this.#leader.address;
    const address = this.send({
      method: "GET",
      path: "sys/leader",
      token,
      rootNamespace: true,
    }).then(
      (reply) => {
        const node = reply as NodeState;
        // Vault's ordinary standbys answer nothing themselves.
        const answers = node.ha_enabled && !node.is_self && node.performance_standby !== false;
        return answers ? (node.leader_address ?? "") : undefined;
      },
      (error: unknown) => {
        this.#leader = undefined;
        // The next request will meet and report any other failure. A timeout would be waited twice.
        if (error instanceof NoReply && error.code === "TIMEOUT") throw error;
        return undefined;
      },
    );
    this.#leader = { address, until: Date.now() + LEADER_KNOWN_MS };
    return address;
  }
}
