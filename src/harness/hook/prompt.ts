// A prompt and the files that it attaches go to the model with no tool call, and no hook can change them.
import { resolve } from "node:path";
import type { Surroundings } from "../../catalog/load.js";
import { expandHome } from "../../credentials/path-patterns.js";
import { readText } from "../../credentials/read.js";
import type { Hit } from "../../mask/request/known-values.js";
import { type Denial, denyHeldValue, denyMention, denyPaste } from "../../rules/hook.js";
import { listAt, type Table, tableAt, textAt } from "../routes/settings.js";
import { GuardedFiles, MAX_PATH } from "./guarded-files.js";
import { HookSecrets, worthStopping } from "./secrets.js";

/** `@file`, `@"a file"` or `@a\ file`, and not an e-mail address. */
const MENTION = /(?<![\w@])@(?:"([^"\n]+)"|((?:\\ |\S)+))/g;
const LINE_RANGE = /#.*/;
const END_OF_SENTENCE = /\W+$/;

export async function judgePrompt(
  event: Table,
  surroundings: Surroundings,
  cwd: string,
): Promise<Denial | undefined> {
  const { env, folders } = surroundings;
  const prompt = textAt(event, "prompt") ?? "";
  const secrets = await new HookSecrets(surroundings, cwd).learn();
  const bytes = Buffer.from(prompt);
  const [pasted] = worthStopping(secrets.masker.hitsIn(bytes), bytes);
  if (pasted) return denyPaste(pasted.name, lineOf(pasted, bytes));

  const attached = listAt(event, "attachments").flatMap(
    (each) => textAt(tableAt(each), "file_path") ?? [],
  );
  const files = [...attached, ...mentionsIn(prompt)]
    .filter((path) => path.length <= MAX_PATH)
    .map((path) => resolve(cwd, expandHome(path, env)));
  const guarded = new GuardedFiles(env, folders, cwd);
  for (const file of new Set(files)) {
    const text = readText(file);
    if (text === "") continue;
    const [leak] = guarded.leaksOf(file);
    if (leak) return denyMention(leak.what, leak.file);
    const held = knownValueIn(text, secrets);
    if (held) return denyMention(`${file}, which holds ${held}`, file);
  }
  return undefined;
}

/** For a harness that shows the hook what a read would return, and cannot mask it. */
export async function judgeContent(
  content: string,
  surroundings: Surroundings,
  cwd: string,
): Promise<Denial | undefined> {
  const held = knownValueIn(content, await new HookSecrets(surroundings, cwd).learn());
  return held === undefined ? undefined : denyHeldValue(held);
}

/** Only a known value counts, since tests and documentation are full of tokens that were made up. */
function knownValueIn(text: string, { masker }: HookSecrets): string | undefined {
  const bytes = Buffer.from(text);
  return worthStopping(masker.knownHitsIn(bytes), bytes)[0]?.name;
}

/** Harnesses differ on where a mention ends, so this gives each reading. */
function mentionsIn(prompt: string): string[] {
  return [...prompt.matchAll(MENTION)].flatMap(([, quoted, bare = ""]) => {
    const written = (quoted ?? bare.replaceAll("\\ ", " ")).slice(0, MAX_PATH);
    const path = written.replace(LINE_RANGE, "");
    return [written, path, path.replace(END_OF_SENTENCE, "")];
  });
}

function lineOf({ start }: Hit, bytes: Buffer): number {
  return bytes.toString("latin1", 0, start).split("\n").length;
}
