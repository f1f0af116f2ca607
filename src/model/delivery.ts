import type { Risk } from "./catalog/catalog.js";
import type { FileContent } from "./file-content.js";

/** What is asked for: a lane, or the content of a wrapping token. */
export interface Subject {
  id: string;
  risk: Risk;
  status?: "draft";
  env?: Readonly<Record<string, string>>;
  commands?: readonly string[];
  agents?: readonly string[];
  /** Present if the catalog binds any of its values. */
  hosts?: object;
  /** The start of a command that delivers it, if that is not `warden access ID`. */
  invocation?: string;
}

export const FORMATS = ["raw", "dotenv", "json"] as const;

export type Format = (typeof FORMATS)[number];

export const ENV_FORMATS = ["shell", "dotenv", "json"] as const;

export type EnvFormat = (typeof ENV_FORMATS)[number];

/**
 * How the caller asks to receive it. `programNames` are the names that the program goes by. `program` is for the
 * audit log, and is absent unless it exists: a word that names no program may be a whole command line, or a value.
 */
export type Delivery =
  | { mode: "stdout"; unsafe: boolean; format?: Format }
  | { mode: "env"; unsafe: boolean; toTerminal: boolean; format: EnvFormat }
  | {
      mode: "exec";
      programNames: readonly string[];
      noMask: boolean;
      noProxy?: boolean;
      keepToken: boolean;
      program?: string;
      /** The names of the variables that the caller has set. */
      callerHas?: readonly string[];
    }
  | { mode: "out"; force: boolean; format?: Format; file: string; replaces?: FileContent }
  | { mode: "wrap"; seconds: number }
  | { mode: "fingerprint" };
