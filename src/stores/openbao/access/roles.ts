import type { Catalog } from "../../../model/catalog/catalog.js";
import { WardenError } from "../../../model/errors.js";
import { Secret } from "../../../model/secret.js";
import { mapConcurrently } from "../../../os/concurrently.js";
import { trimSlashes } from "../../../text/text.js";
import type { ServerClient } from "../connection/client.js";
import { ignoringStatus, rejected, type Rejection } from "../connection/failures.js";
import {
  isRepeatable,
  repeatablePost,
  type ServerReply,
  type ServerRequest,
} from "../connection/request.js";
import { withRetries } from "../connection/retry.js";
import { agentClasses, policyName, type RoleKind } from "./names.js";

export type Capability = "read" | "create" | "update" | "patch" | "delete" | "list";
export type Capabilities = Readonly<Record<string, readonly string[] | undefined>>;

export function grants(capabilities: Capabilities, path: string, wanted: Capability): boolean {
  return capabilities[path]?.some((held) => held === wanted || held === "root") ?? false;
}

/** The capabilities on each path, for rules that are laid out as the templates have them. */
export function parseRules(policy: string): Record<string, string[]> {
  const rules = [...policy.matchAll(/^path "((?:[^"\\]|\\.)*)" \{ capabilities = \[(.*?)\]/gm)];
  return Object.fromEntries(
    rules.map(([, path = "", held = ""]) => [
      path.replace(/\\(.)/g, "$1"),
      held.match(/\w+/g) ?? [],
    ]),
  );
}

interface ResultantAcl {
  root: boolean;
  exact_paths?: Record<string, { capabilities: string[] }>;
  glob_paths?: Record<string, { capabilities: string[] }>;
}

/** A token's rules. The server leaves out those with a `+`. */
export interface Rules {
  root: boolean;
  exact: Capabilities;
  /** By the text before the `*`. */
  globs: Capabilities;
  /** The rule on an exact path, with its limits on parameters. */
  ruleOn(path: string): object | undefined;
}

/** OpenBao takes 1,000 strings in a request. */
const PATHS_PER_REQUEST = 250;

export interface ClientAndRoles {
  client: ServerClient;
  roles: Roles;
}

export interface NeededAccess {
  capability: Capability;
  /** The role that may have it when the caller's token does not. */
  role: RoleKind;
  /** Further paths whose capabilities the caller wants to know. */
  alsoAsk?: readonly string[];
}

export interface RoleReply<Data> {
  reply: ServerReply<Data>;
  /** Set when a role's token made the request. */
  minted?: { token: Secret; seconds: number };
  capabilities: Capabilities;
}

/** Sends a request with the caller's own token where that may, and else with one from its role. */
export class Roles {
  #classes: (string | undefined)[] | undefined;

  constructor(
    private readonly client: ServerClient,
    private readonly catalog: Pick<Catalog, "name" | "lanes">,
  ) {}

  async capabilities(paths: readonly string[]): Promise<Capabilities> {
    const ask = async (batch: readonly string[]): Promise<Capabilities> => {
      const request = repeatablePost("sys/capabilities-self", { paths: batch });
      return (await this.client.send<Capabilities>(request)).data;
    };
    const batches: string[][] = [];
    for (let at = 0; at < paths.length; at += PATHS_PER_REQUEST)
      batches.push(paths.slice(at, at + PATHS_PER_REQUEST));
    // A delivery has one batch, and need not load the code that limits concurrency.
    if (batches.length === 1) return ask(paths);
    return Object.assign({}, ...(await mapConcurrently(batches, ask))) as Capabilities;
  }

  /** The paths that mint from this kind of role, the caller's own class first. */
  mintPaths(kind: RoleKind): string[] {
    const { client, catalog } = this;
    const own = /^[\w-]+$/.exec(client.user.agentClass ?? "")?.[0].toLowerCase();
    const classes = (this.#classes ??= [...new Set([own, ...agentClasses(catalog)])]);
    return classes.map(
      (agentClass) => `auth/token/create/${policyName(kind, catalog, agentClass)}`,
    );
  }

  /** How the caller can do this: itself, by minting at `mintPath`, or not at all. */
  async findRoute(
    path: string,
    need: NeededAccess,
  ): Promise<{ direct: boolean; mintPath?: string; capabilities: Capabilities }> {
    const mintPaths = this.mintPaths(need.role);
    const asked = [path, ...mintPaths, ...(need.alsoAsk ?? [])];
    const capabilities = await this.capabilities(asked).catch(ignoringStatus(403));
    // A token without the default policy may not ask, and can only try.
    if (!capabilities) return { direct: true, capabilities: {} };
    if (grants(capabilities, path, need.capability)) return { direct: true, capabilities };
    const mintPath = mintPaths.find((mint) => grants(capabilities, mint, "update"));
    return { direct: false, mintPath, capabilities };
  }

  async send<Data>(request: ServerRequest, need: NeededAccess): Promise<RoleReply<Data>> {
    const direct = async (): Promise<RoleReply<Data>> => ({
      reply: await this.client.send<Data>(request),
      capabilities: {},
    });
    // An agent asks first, to leave no denied request in the server's log. A person seldom needs a role.
    let denial: Error | undefined;
    if (!this.client.user.prefersRoles) {
      try {
        return await direct();
      } catch (error) {
        if (!rejected(error, 403)) throw error;
        denial = error;
      }
    }
    const { mintPath, capabilities } = await this.findRoute(request.path, need);
    if (mintPath === undefined) return denial ? Promise.reject(denial) : direct();
    // A failed attempt may have spent its token, so each one mints anew.
    return withRetries(this.client.connection, isRepeatable(request), async () => {
      const minted = await this.#mint(mintPath, request.path);
      try {
        const reply = await this.client.sendOnce<Data>({ ...request, token: minted.token });
        return { reply, minted, capabilities };
      } catch (error) {
        throw rejected(error, 403)
          ? new DeniedToRole(mintPath, request.path, need.capability)
          : error;
      }
    });
  }

  /** The caller's rules in this namespace, by one request. Those on exact paths always win over globs. */
  async rules(): Promise<Rules> {
    const data = await this.client.get<ResultantAcl>("sys/internal/ui/resultant-acl");
    // Each path starts with the namespace of its policy. A rule of another namespace says nothing of this one.
    const prefix = trimSlashes(this.client.connection.namespace ?? "").replace(/.$/, "$&/");
    const inNamespace = (rules: ResultantAcl["exact_paths"] = {}, isGlob = false): Capabilities =>
      Object.fromEntries(
        Object.entries(rules)
          .filter(([path]) => path.startsWith(prefix) || (isGlob && prefix.startsWith(path)))
          .map(([path, rule]) => [path.slice(prefix.length), rule.capabilities]),
      );
    return {
      root: data.root,
      ruleOn: (path) => data.exact_paths?.[prefix + path],
      exact: inNamespace(data.exact_paths),
      globs: inNamespace(data.glob_paths, true),
    };
  }

  /** Fails as a delivery through that role would. The token reads nothing. */
  async tryMinting(mintPath: string): Promise<void> {
    const { token, seconds } = await this.#mint(mintPath, "warden check");
    if (seconds > 60)
      await this.client.send({
        ...repeatablePost("auth/token/revoke-self", undefined, token),
        needsLeader: true,
      });
  }

  /** Shows what a role may do. Its single-use token cannot ask: the question would spend it. */
  async policyOfRole(mintPath: string): Promise<string> {
    const path = `sys/policies/acl/${roleOf(mintPath)}`;
    const stored = await this.client.get<{ policy?: string }>(path).catch(ignoringStatus(404));
    return stored?.policy ?? "";
  }

  /** A token for many reads of metadata, if the caller is bounded and has that role. */
  async reportToken(path: string): Promise<Secret | undefined> {
    if (!this.client.user.prefersRoles) return undefined;
    const mintPaths = this.mintPaths("report");
    const capabilities = await this.capabilities(mintPaths);
    // Skip root tokens: they report access to roles that do not exist.
    const mintPath = mintPaths.find((each) => capabilities[each]?.join() === "update");
    return mintPath === undefined ? undefined : (await this.#mint(mintPath, path)).token;
  }

  async #mint(path: string, target: string): Promise<{ token: Secret; seconds: number }> {
    // Both appear in clear in the server's audit log, on the minting and on the use.
    const { name } = this.client.user;
    const body = { display_name: name, meta: { agent: name, path: target } };
    const { auth } = await this.client.send(repeatablePost(path, body)).catch((error: unknown) => {
      if (!rejected(error, 400)) throw error;
      const [cause, hint] = whyNotMinted(error);
      throw new WardenError("denied", `the token could not mint from ${path}: ${cause}`, hint);
    });
    return { token: new Secret(auth?.client_token ?? ""), seconds: auth?.lease_duration ?? 0 };
  }
}

function whyNotMinted(error: Rejection): [cause: string, hint: string] {
  if (error.says(/batch token/))
    return ["it is a batch token", "an operator sets token_type=service on its login's role"];
  if (error.says(/restricted use/))
    return ["it has a use limit", "an operator sets token_num_uses=0 on its login's role"];
  if (error.says(/child namespace/))
    return [
      "it is from a parent namespace, and lacks `sudo` there",
      "log in within BAO_NAMESPACE, or ask an operator to add `sudo` to that rule",
    ];
  return ["the role is missing or has changed", "ask a person to run `warden policy verify`"];
}

export function roleOf(mintPath: string): string {
  return mintPath.slice(mintPath.lastIndexOf("/") + 1);
}

export class DeniedToRole extends WardenError {
  constructor(mintPath: string, path: string, capability: Capability) {
    const hint = "if the catalog allows it, ask a person to run `warden policy apply`";
    super(
      "denied",
      `neither the token nor its role ${roleOf(mintPath)} may ${capability} ${path}`,
      hint,
    );
  }
}
