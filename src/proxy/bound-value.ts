import { publicLengthOf } from "../detect/stretches.js";
import { coversHost, type Host, hostsIn, type Destination } from "../model/hosts/hosts.js";
import { type NamedSecret, Secret } from "../model/secret.js";
import { placeholderFor } from "./placeholder.js";

/** A host that rejects every request must not have the store asked as often. */
const REREAD_MS = 1000;

/** One field of one lane that is bound to hosts. */
export interface BoundValue {
  lane: string;
  field: string;
  /** The variables that the lane gives it. */
  variables: string[];
  value: Secret;
  routes: readonly Destination[];
  /** What the store holds for these routes by now. Absent where it cannot change. */
  reread?: () => Promise<Secret | undefined>;
}

/** A bound value while a command runs. The value can be replaced, and the placeholder stays. */
export class ProxiedValue {
  readonly lane: string;
  readonly name: string;
  readonly placeholder: string;
  /** What the command gets. */
  standIn: string;
  /** Whether a request with the placeholder has come to the proxy. */
  wasSeen = false;
  /** Oldest first. */
  readonly #values: Secret[];
  #rereading: { since: number; done: Promise<void> } | undefined;

  constructor(readonly bound: BoundValue) {
    this.lane = bound.lane;
    this.name = bound.variables[0] ?? bound.field;
    this.#values = [bound.value];
    this.standIn = this.placeholder = placeholderFor(bound.value.reveal());
  }

  get value(): Secret {
    return this.#values.at(-1) ?? this.bound.value;
  }

  /**
   * The secret part of every value that it has had. A reply is data, so what else it shares with a value stays.
   * Masking what anyone can guess would also let a host that echoes confirm the next character of a guess.
   */
  get toMask(): NamedSecret[] {
    return this.#values.map((value) => {
      const text = value.reveal().trim();
      return { name: this.name, secret: new Secret(text.slice(publicLengthOf(text))) };
    });
  }

  /** Goes by the placeholder's random end, which no URL or JSON escapes. */
  isNamedIn(text: string | Buffer): boolean {
    return text.includes(this.placeholder.slice(-16));
  }

  routesTo(destination: Host): Destination[] {
    return this.bound.routes.filter((route) =>
      hostsIn([route]).some((host) => coversHost(host, destination)),
    );
  }

  /** For when a host has rejected the value, which may have been replaced in the store. */
  refresh(): Promise<void> {
    const reread = async (): Promise<void> => {
      const value = await this.bound.reread?.().catch(() => undefined);
      if (value && !value.equals(this.value)) this.#values.push(value);
    };
    if (!this.#rereading || Date.now() - this.#rereading.since > REREAD_MS)
      this.#rereading = { since: Date.now(), done: reread() };
    return this.#rereading.done;
  }
}
