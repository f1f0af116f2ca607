import { setTimeout as sleep } from "node:timers/promises";
import { WardenError } from "../../../model/errors.js";
import { BOUNDARY_POLICY } from "../access/names.js";
import type { ServerClient } from "../connection/client.js";
import { rejected } from "../connection/failures.js";
import { ADMIN_FOLDERS, readPolicy } from "./installed.js";
import type { RoleSettings } from "./render.js";

export interface PolicyChange {
  kind: keyof typeof ADMIN_FOLDERS;
  name: string;
  action: "create" | "update" | "delete";
  /** What is there was not written by warden for this catalog. */
  foreign: boolean;
  content: string | RoleSettings | undefined;
  removed: string[];
  added: string[];
}

/** Long enough for a racing apply, which reads just before it writes, to have written. */
const SETTLE_MS = 150;
const ATTEMPTS = 20;
/** OpenBao's check-and-set for a policy that does not exist yet. Vault has none, and ignores it. */
const MUST_BE_NEW = -1;

/** `mergeBoundary` gives the shared policy, from the one that is there. */
export async function changePolicies(
  client: ServerClient,
  changes: readonly PolicyChange[],
  mergeBoundary: (existing: string) => string,
): Promise<void> {
  const { nodeVaultOn } = await import("../connection/node-vault.js");
  const vault = nodeVaultOn(client);
  const storePolicy = async (name: string, content: string): Promise<void> => {
    const isShared = name === BOUNDARY_POLICY;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const existing = await readPolicy(client, name);
      const policy = isShared ? mergeBoundary(existing?.policy ?? "") : content;
      if (policy === existing?.policy) return;
      // A write that leaves out cas_required turns it off.
      const body = {
        policy,
        cas: existing ? existing.version : MUST_BE_NEW,
        cas_required: existing?.cas_required,
      };
      try {
        await vault.write(`${ADMIN_FOLDERS.policy}/${name}`, body);
        // Without check-and-set, a later read has to show that this catalog's denies are still there.
        if (!isShared || existing?.version !== undefined) return;
      } catch (error) {
        if (!rejected(error, [400, 500], /check-and-set/)) throw error;
      }
      await sleep(SETTLE_MS * (1 + Math.random()));
    }
    throw new WardenError(
      "conflict",
      `${name} keeps changing`,
      "try again when no one else is applying",
    );
  };
  for (const { kind, name, content } of changes) {
    const path = `${ADMIN_FOLDERS[kind]}/${name}`;
    await client.withErrorContext(`write the ${kind} ${name}`, async () => {
      if (typeof content === "string") await storePolicy(name, content);
      else if (content) await vault.write(path, content);
      else await vault.delete(path);
    });
  }
}
