/** A line of a text that holds a secret on this or another line. */
export interface JudgedLine {
  text: string;
  isSecret: boolean;
  /** The variable, where the line is `NAME=value`. */
  name?: string;
}

/** A secret that some text would hold. */
export interface Leak {
  rule:
    | "store-token"
    | "token-file"
    | "key-file"
    | "secret-file"
    | "secret-variable"
    | "credential-command"
    | "shell-error";
  /** Names it in the denial. */
  what: string;
  lane?: string;
  /** The file that it is in. */
  file?: string;
  isDotenv?: boolean;
  /** `--out` wrote it. */
  isDelivered?: boolean;
  /** The variables or keys that hold the secrets. */
  names?: readonly string[];
  /** In JSON, every key on the way to a secret. */
  keys?: readonly string[];
  /** What to run instead, where the rule's own advice would not work. */
  instead?: readonly string[];
  /** The command itself would write the file with `--out`. That is harmless if the lane is low risk. */
  planned?: boolean;
  /** The text around it, where a filter could leave the secret out. */
  lines?: readonly JudgedLine[];
  /** Its lines before any filter. */
  wholeFile?: readonly JudgedLine[];
  /** A program has joined, split or encoded those lines since. */
  isRearranged?: boolean;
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

export interface CommittedFile {
  /** From the top of the repository. */
  path: string;
  leak: Leak;
}

/** A commit that would newly add files with a secret. */
export interface SecretCommit {
  kind: "commit";
  program: "git";
  top: string;
  files: readonly CommittedFile[];
}

export type Finding =
  | StoreRead
  | SecretCommit
  | { kind: "print"; program?: string; leak: Leak }
  | { kind: "unwrap" | "anonymous" | "unrouted-harness"; program: string }
  /** Masked output goes to a program that would take it for data. */
  | { kind: "piped-data"; program?: undefined }
  | { kind: "too-complex"; program?: undefined };
