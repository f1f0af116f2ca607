import { createHash } from "node:crypto";
import { usageError } from "../model/errors.js";
import { Secret } from "../model/secret.js";
import { GuardError } from "./guards.js";

export interface Checksums {
  sha256?: string;
  expect?: string;
}

const keyIdOf = (fingerprint: string): string | undefined =>
  /^fp:([0-9a-f]{8}):[0-9a-f]{20}$/.exec(fingerprint)?.[1];

/** Checks what it can at once, and returns the check for the input as it came and the value made from it. */
export function checksumVerifier(
  { sha256, expect }: Checksums,
  fingerprint: (value: Secret) => string,
): (input: Buffer, value: Secret) => void {
  // `sha256sum` prints a file's name after the hash.
  const hash = sha256?.trim().toLowerCase().split(/\s/)[0];
  const expected = expect?.trim().toLowerCase();
  if (hash !== undefined && !/^[0-9a-f]{64}$/.test(hash))
    throw usageError(
      "--sha256 is not 64 hexadecimal digits",
      "take it from `sha256sum`, or use --expect",
    );
  if (expected !== undefined && keyIdOf(expected) === undefined) {
    const hint = "take it from `warden fingerprint < FILE`; it starts with fp:";
    throw usageError("--expect is not a fingerprint", hint);
  }
  if (expected !== undefined && keyIdOf(expected) !== keyIdOf(fingerprint(new Secret("")))) {
    const hint =
      "set the same WARDEN_FINGERPRINT_KEY on both sides, and take the fingerprint again";
    throw new GuardError("checksum", "--expect was made with another fingerprint key", hint);
  }
  return (input, value) => {
    // The hash may be of the file or of the value in it, which lacks the byte-order mark and the line end.
    const start = input.indexOf("\ufeff") === 0 ? 3 : 0;
    const hashes = [input, input.subarray(start, start + value.byteLength)].map((bytes) =>
      createHash("sha256").update(bytes).digest("hex"),
    );
    const hint =
      "check that it arrived whole, and that both sides treat a final line end alike (--raw)";
    const mismatch = (flag: string): Error =>
      new GuardError("checksum", `the value does not match ${flag}`, hint);
    if (hash !== undefined && !hashes.includes(hash)) throw mismatch("--sha256");
    if (expected !== undefined && expected !== fingerprint(value)) throw mismatch("--expect");
  };
}
