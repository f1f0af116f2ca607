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
export class WardenError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
    /** Commands that would work, printed under the hint. */
    readonly commands: readonly string[] = [],
  ) {
    super(message);
  }

  /** A store knows no lane ids, so its hints say LANE. */
  forLane(id: string): WardenError {
    return new WardenError(
      this.code,
      this.message,
      this.hint.replaceAll("LANE", () => id),
      this.commands,
    );
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is WardenError {
  return error instanceof WardenError && codes.includes(error.code);
}

/** Other errors may quote what they failed on, so only their kind and file are kept. */
export function explain(error: unknown): WardenError {
  if (error instanceof WardenError) return error;
  const { name, code, syscall, path } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  if (syscall === "uv_cwd")
    return new WardenError("usage", "the working directory no longer exists", "change to another one");
  if (syscall && code) {
    const cause = process.getBuiltinModule("node:util").getSystemErrorMap();
    const description = [...cause.values()].find(([known]) => known === code)?.[1] ?? code;
    const message = `could not ${syscall}${path ? ` ${path}` : ""}: ${description} (${code})`;
    return new WardenError("unexpected", message, "check the path, its permissions and the free disk space");
  }
  const kind = [name, code].filter(Boolean).join(" ");
  return new WardenError("unexpected", `unexpected failure (${kind})`, "report it with the command you ran");
}
