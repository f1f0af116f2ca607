// `warden allow`: a person declares that a value is no secret.
import {
  type Allowance,
  allowanceDigest,
  allowances,
  allowedFile,
} from "../audit/allowed-values.js";
import { keyOf } from "../audit/record-secret-file.js";
import { findSecrets } from "../detect/find.js";
import type { Secret } from "../model/secret.js";
import { writeAtomically } from "../os/files.js";
import { withLock } from "../os/lock.js";
import type { Call } from "./call.js";

export interface Allowed {
  /** The variable or file that the person named. */
  what: string;
  values: Secret[];
}

export function permitAllowing(call: Call): void {
  call.requirePerson("say what is no secret", "warden allow NAME_OR_FILE", { mode: "allow" });
}

export async function allow(call: Call, { all }: { all: Allowed[] }): Promise<void> {
  permitAllowing(call);
  const key = keyOf(call.folders);
  const added = all.flatMap(({ what, values }) =>
    values
      .map((value) => value.reveal().trim())
      // In other text, the detector finds what is inside a value, such as a URL's password.
      .flatMap((text) => [text, ...findSecrets(text, "value").map(({ value }) => value)])
      .map((text): Allowance => ({ v: 1, digest: allowanceDigest(key, text), what })),
  );
  await rewrite(call, (earlier) => [...earlier, ...added]);
  call.audit({ event: "override", mode: "allow", outcome: "ok" });
}

/** Anyone may undo that, since it only hides more. */
export async function disallow(call: Call, { names }: { names: string[] }): Promise<void> {
  await rewrite(call, (earlier) => earlier.filter(({ what }) => !names.includes(what)));
}

export function listAllowed({ folders }: Call): string[] {
  return [...new Set(allowances(folders).map(({ what }) => what))];
}

async function rewrite(
  { folders }: Call,
  change: (earlier: Allowance[]) => Allowance[],
): Promise<void> {
  await withLock(allowedFile(folders), () => {
    const lines = new Set(change(allowances(folders)).map((each) => `${JSON.stringify(each)}\n`));
    writeAtomically(allowedFile(folders), [...lines].join(""));
  });
}
