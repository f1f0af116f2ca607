import { WardenError } from "../../model/errors.js";
import { PROPOSALS_MOUNT } from "../../model/store.js";
import type { Client } from "./client.js";
import { rejected } from "./failures.js";
import { findMount } from "./mounts.js";

/** Undefined where the token can see neither it nor the list of mounts. */
export async function hasProposalsMount(client: Client): Promise<boolean | undefined> {
  if (await findMount(client, PROPOSALS_MOUNT)) return true;
  try {
    const { data } = await client.send<object>({ method: "GET", path: "sys/mounts" });
    return `${PROPOSALS_MOUNT}/` in data;
  } catch (error) {
    if (rejected(error, 403)) return undefined;
    throw error;
  }
}

export async function createProposalsMount(client: Client): Promise<void> {
  const body = { type: "kv", options: { version: "2" }, description: "Writes that wait for `warden review`" };
  await client
    .send({ method: "POST", path: `sys/mounts/${PROPOSALS_MOUNT}`, body })
    .catch((error: unknown) => {
      if (!rejected(error, 400, /already in use/)) throw error;
    });
}

/** Makes the mount if it is missing and the caller can, so that review works before any `policy apply`. */
export async function requireProposalsMount(client: Client, mayPropose: boolean): Promise<void> {
  const hint = "ask an operator to run `warden policy apply`, and for a token with the policy that it names";
  const cannot = new WardenError(
    "denied",
    `this write needs review, and the token cannot leave it in ${PROPOSALS_MOUNT}`,
    hint,
  );
  if (!mayPropose) throw cannot;
  if (await hasProposalsMount(client)) return;
  await createProposalsMount(client).catch((error: unknown) => {
    throw rejected(error, 403) ? cannot : error;
  });
}
