// The AWS login that Codex signs with, by which the session signs each masked request again.
import type { Env } from "../../os/folders.js";
import { shellWord } from "../../text/text.js";
import { listAt, tableAt, textAt } from "../routes/settings.js";
import type { CodexConfig } from "./config.js";
import { savedAwsKey } from "./login.js";
import { isBedrock, selectedId } from "./providers.js";

/** In Codex a profile beats these. In the AWS CLI they would beat AWS_PROFILE. */
const NO_KEY = {
  AWS_ACCESS_KEY_ID: undefined,
  AWS_SECRET_ACCESS_KEY: undefined,
  AWS_SESSION_TOKEN: undefined,
};

/** `command` prints credentials. */
export function awsLoginOf({ settings, folder }: CodexConfig): { env: Env; command?: string } {
  const selected = selectedId(settings);
  // A server's client may select Bedrock later.
  const id = isBedrock(settings, selected) ? selected : "amazon-bedrock";
  const aws = tableAt(settings, "model_providers", id, "aws");
  const program = textAt(aws, "credential_export", "command");
  if (program !== undefined) {
    const words = [program, ...listAt(aws, "credential_export", "args").map(String)];
    return { env: {}, command: words.map(shellWord).join(" ") };
  }
  const profile = textAt(aws, "profile");
  return { env: profile === undefined ? savedAwsKey(folder) : { ...NO_KEY, AWS_PROFILE: profile } };
}
