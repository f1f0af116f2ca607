import { describeCode, errorCode } from "../os/files.js";

export const STILL_OPEN = "another process still has it open";

/** Why a file cannot be cleaned. The message is warden's own, and safe to print. */
export class Obstacle extends Error {}

/** Any other error's message may quote a record. */
export function causeOf(error: unknown): string {
  return error instanceof Obstacle
    ? error.message
    : describeCode(errorCode(error) ?? "it could not be read");
}
