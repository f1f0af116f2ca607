// Keeps a session's token alive for as long as that lasts, and notices a new login.
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Secret } from "../../../model/secret.js";
import type { StoreUser } from "../../../model/store.js";
import type { Env } from "../../../os/folders.js";
import { keepRenewed } from "../../../os/renewal.js";
import { ServerClient } from "./client.js";
import { rejected } from "./failures.js";
import type { FoundToken } from "./token.js";

const LOOK_EVERY_MS = 30_000;
const LAST_MOMENT_MS = 1000;

export class HeldToken {
  readonly client: ServerClient;
  #current: FoundToken | undefined;
  #isInDoubt = false;
  #expiresAt = Infinity;
  #looking: Promise<void> | undefined;
  #stopRenewing: (() => void) | undefined;

  constructor(
    env: Env,
    user: StoreUser,
    private readonly onNew: (token: Secret) => void,
  ) {
    this.client = new ServerClient(env, user);
    setInterval(() => {
      // A token helper may prompt, so it is never asked from a timer.
      if (!this.#current?.isFromHelper) void this.refresh();
    }, LOOK_EVERY_MS).unref();
  }

  /** After a denial, even a helper is asked again. */
  doubt(): void {
    this.#isInDoubt = true;
  }

  /** Never fails: the request that needs the token reports what is wrong with it. */
  refresh(): Promise<void> {
    return (this.#looking ??= this.#look()
      .catch(() => undefined)
      .finally(() => (this.#looking = undefined)));
  }

  async #look(): Promise<void> {
    const held = this.#current;
    if (held && !this.#needsSuccessor(held)) return;
    this.#isInDoubt = false;
    this.#current = await this.client.findCredentialAgain().catch(() => undefined);
    if (!this.#current || this.#current.token.equals(held?.token)) return;
    this.onNew(this.#current.token);
    this.#expiresAt = Date.now() + (this.#current.loginSeconds || Infinity) * 1000;
    this.#stopRenewing?.();
    this.#stopRenewing = keepRenewed({ renew: () => this.#renew() });
  }

  #needsSuccessor({ source, isFromHelper, loginSeconds }: FoundToken): boolean {
    // Log in again as late as possible, since a secret id may allow only one login.
    if (loginSeconds !== undefined) return Date.now() > this.#expiresAt - LAST_MOMENT_MS;
    // A variable cannot change, and a pipe can be read only once.
    return isFromHelper ? this.#isInDoubt : isAbsolute(source) && !isPipe(source);
  }

  async #renew(): Promise<number> {
    const held = this.#current;
    try {
      const request = {
        method: "POST",
        path: "auth/token/renew-self",
        body: {},
        needsLeader: true,
      } as const;
      const left = (await this.client.sendOnce(request)).auth?.lease_duration ?? 0;
      if (left > 0 && held === this.#current) this.#expiresAt = Date.now() + left * 1000;
      return left;
    } catch (error) {
      // Trying again would not help: the token has expired, never expires, or cannot be renewed.
      if (rejected(error, [400, 403])) return 0;
      throw error;
    }
  }
}

const isPipe = (file: string): boolean =>
  statSync(file, { throwIfNoEntry: false })?.isFIFO() === true;
