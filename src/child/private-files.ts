import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { WardenError } from "../model/errors.js";
import type { NamedSecret } from "../model/secret.js";
import { errorCode } from "../os/files.js";
import type { Env } from "../os/folders.js";

/** A folder that only this user can open, made when first needed. */
export class PrivateFolder {
  readonly #parent: string;
  path: string | undefined;

  constructor(env: Env) {
    this.#parent = resolve(env.TMPDIR || "/tmp");
  }

  /** Writes a file for each variable, and returns the paths by variable. */
  write(files: readonly NamedSecret[]): Record<string, string> {
    const write = ({ name, secret }: NamedSecret): [string, string] => {
      this.path ??= mkdtempSync(join(this.#parent, "warden-"));
      writeFileSync(join(this.path, name), secret.reveal(), { mode: 0o600, flag: "wx" });
      return [name, join(this.path, name)];
    };
    try {
      return Object.fromEntries(files.map(write));
    } catch (error) {
      const message = `could not write a private file in ${this.#parent} (${errorCode(error) ?? "unknown cause"})`;
      throw new WardenError("unexpected", message, "set TMPDIR to a folder that you can write to");
    }
  }

  remove(): void {
    if (this.path) rmSync(this.path, { recursive: true, force: true });
    this.path = undefined;
  }
}
