import type { NamedSecret } from "../model/secret.js";
import type { Env, Folders } from "../os/folders.js";

export class SecretsAtHand {
  readonly unread = new Map<string, string>();

  constructor(readonly where: { env: Env; project: readonly string[]; folders: Folders }) {}

  changed(): NamedSecret[] {
    return [];
  }
}
