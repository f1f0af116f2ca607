import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RequestMasker } from "../../src/mask/request/request-masker.js";
import { Secret } from "../../src/model/secret.js";
import { cleanTranscripts } from "../../src/harness/conversations.js";
import type { Conversations } from "../../src/transcripts/clean.js";
import { createSandbox, madeUp } from "../support/sandbox.js";

export const MARKER = "[warden:masked API_KEY]";

export const jsonLines = (...records: unknown[]) =>
  records.map((each) => `${JSON.stringify(each)}\n`).join("");

/** A home folder with one conversation, and a masker that knows `value` as API_KEY. */
export function createHome(harness: string, id: string = randomUUID()) {
  const sandbox = createSandbox();
  const value = madeUp();
  const masker = new RequestMasker();
  const learn = (name: string, text: string) =>
    masker.learn([{ name, key: name, secret: new Secret(text) }]);
  learn("API_KEY", value);
  /** Returns the file's whole path. */
  const write = (name: string, content: string | Buffer) => {
    sandbox.write(join(sandbox.home, name), content);
    return join(sandbox.home, name);
  };
  const clean = (more: Partial<Conversations> = {}) =>
    cleanTranscripts(
      { harness, ids: [id], env: sandbox.env, cwd: sandbox.project, since: 0, ...more },
      masker,
    );
  return { sandbox, id, value, learn, write, clean };
}

export const read = (file: string) => readFileSync(file, "utf8");
