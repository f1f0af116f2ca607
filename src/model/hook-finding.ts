/** A secret that some text would hold. */
export interface Leak {
  rule: "store-token" | "token-file" | "key-file" | "secret-file";
  /** Names it in the denial. */
  what: string;
  lane?: string;
  /** The listed file that it is in. */
  file?: string;
  /** The command itself would write the file, so the lane may yet prove low risk. */
  planned?: boolean;
  /** Its lines, where it is one part of a listing that a filter could leave out. */
  lines?: () => string[];
  /** Not in the hook's environment, though a shell profile may set it. Counts only when searched for. */
  unsure?: boolean;
}

export interface StoreRead {
  kind: "store-read";
  program: string;
  /** `kv` paths leave out KV v2's `data/`. A `write` is answered with a value only by a dynamic engine. */
  style: "kv" | "api" | "write";
  path: string;
  /** False for a URL that may be any service's. */
  certain: boolean;
}

export type Finding =
  | StoreRead
  | { kind: "print"; program?: string; leak: Leak }
  | { kind: "unwrap" | "anonymous"; program: string }
  | { kind: "too-complex"; program?: undefined };
