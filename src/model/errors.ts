import { describeCode } from "../os/files.js";
import { shellWord } from "../text/text.js";

/** The exit status for each error code. Both are public: `--json` prints the code. */
export const EXIT = {
  unexpected: 1,
  usage: 2,
  catalog: 3,
  unreachable: 4,
  denied: 5,
  missing: 6,
  refused: 7,
  guard: 8,
  conflict: 8,
  finding: 9,
  queued: 10,
  "not-executable": 126,
  "not-found": 127,
} as const;

export type ErrorCode = keyof typeof EXIT;

/** One line on the cause and one on the next step. Neither may quote a value or a foreign error. */
export interface Failure {
  code: ErrorCode;
  message: string;
  hint: string;
  /** Commands that would work, printed under the hint. */
  commands: readonly string[];
}

export class WardenError extends Error implements Failure {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
    readonly commands: readonly string[] = [],
  ) {
    super(message);
  }
}

export function usageError(message: string, hint: string, commands?: string[]): WardenError {
  return new WardenError("usage", message, hint, commands);
}

/** Any error as plain data, and back. */
export function toFailure(error: unknown): Failure {
  const { code, message, hint, commands } = explain(error);
  return { code, message, hint, commands };
}

export function toError({ code, message, hint, commands }: Failure): WardenError {
  return new WardenError(code, message, hint, commands);
}

/** A store knows no lane ids, so its hints say LANE. */
export function withLaneInHint(error: unknown, { id }: { id: string }): WardenError {
  const failure = toFailure(error);
  return toError({ ...failure, hint: failure.hint.replaceAll("LANE", () => shellWord(id)) });
}

/** Ends an exhaustive switch. Types cannot vouch for a request from another process, so it refuses too. */
export const unknownCase: (value: never) => never = () => {
  throw usageError(
    "this warden does not know that kind of request",
    "use one version of warden throughout",
  );
};

export function hasCode<Code extends ErrorCode>(
  error: unknown,
  ...codes: Code[]
): error is WardenError & { code: Code } {
  return error instanceof WardenError && codes.includes(error.code as Code);
}

/** For `catch`: gives undefined for these failures, and throws any other. */
export function ignoring(...codes: ErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}

/** Other errors may quote what they failed on, so only their kind and file are kept. */
export function explain(error: unknown): WardenError {
  if (error instanceof WardenError) return error;
  const { name, code, syscall, path } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  if (code === "LOCKED")
    return new WardenError(
      "conflict",
      `another warden process keeps ${path ?? ""} locked`,
      "try again",
    );
  if (code === "NOT_A_FILE")
    return usageError(`${path ?? ""} is not a regular file`, "move it aside, then try again");
  if (syscall === "uv_cwd")
    return usageError("the working directory no longer exists", "change to another one");
  if (syscall && code) {
    const message = `could not ${syscall}${path ? ` ${path}` : ""}: ${describeCode(code)} (${code})`;
    const hint =
      code === "EROFS"
        ? "allow writing there, or run this outside the sandbox"
        : "check the path, its permissions and the free disk space";
    return new WardenError("unexpected", message, hint);
  }
  const kind = [name, code].filter(Boolean).join(" ");
  return new WardenError(
    "unexpected",
    `unexpected failure (${kind})`,
    "report it with the command you ran",
  );
}

/** A rule's answer: why not, or undefined to allow. */
export type Objection = WardenError | undefined;
