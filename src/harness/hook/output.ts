// Masks a tool's result after the tool has run.
import type { Surroundings } from "../../catalog/load.js";
import { projectsNamedIn } from "../../catalog/named-projects.js";
import { homeFolder } from "../../os/folders.js";
import { explain } from "../../model/errors.js";
import { exposureNote, MASKED_NOTE, withheldNote } from "../../rules/hook.js";
import { parseJson } from "../../text/text.js";
import type { OutputProtocol } from "../harness.js";
import { isTable, type Table, textAt } from "../routes/settings.js";
import { HookSecrets, worthStopping } from "./secrets.js";

export interface OutputAnswer {
  answer?: object;
  /** For the audit log. */
  trouble?: "exposed" | "failure";
}

/** The types of object whose `data` is base64. A marker in that would make the provider refuse the request. */
const MEDIA = ["base64", "image", "audio"];

export async function answerOutput(
  event: Table,
  protocol: OutputProtocol,
  surroundings: Surroundings,
  cwd: () => string,
): Promise<OutputAnswer> {
  const given = event[protocol.key];
  const output = protocol.isEncoded ? (parseJson(String(given)) ?? given) : given;
  const canReplace = protocol.canReplace(textAt(event, "tool_name") ?? "");
  try {
    const input = JSON.stringify(event.tool_input ?? {});
    const others = projectsNamedIn(input, cwd(), homeFolder(surroundings.env));
    const secrets = await new HookSecrets(surroundings, cwd(), others).learn();
    const { masker, warning } = secrets;
    if (!canReplace) {
      const names = exposedIn(output, secrets);
      const note = exposureNote(names);
      if (names.length > 0)
        return { answer: protocol.answer({ note, warning: note }), trouble: "exposed" };
    } else {
      const masked = withTexts(output, (text) => masker.maskText(text));
      if (masker.counts.size > 0)
        return { answer: protocol.answer({ output: masked, note: MASKED_NOTE, warning }) };
    }
    return { answer: warning ? protocol.answer({ note: warning, warning }) : undefined };
  } catch (error) {
    const note = withheldNote(explain(error), canReplace);
    const emptied = canReplace ? withTexts(output, () => "") : undefined;
    return {
      answer: protocol.answer({ output: emptied, note, warning: note }),
      trouble: "failure",
    };
  }
}

function exposedIn(output: unknown, { masker }: HookSecrets): string[] {
  const names = new Set<string>();
  withTexts(output, (text) => {
    const bytes = Buffer.from(text);
    for (const { name } of worthStopping(masker.hitsIn(bytes), bytes)) names.add(name);
    return text;
  });
  return [...names];
}

/** Keeps the shape and each `type`, since Claude Code sends the original in place of a result that does not fit. */
function withTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => withTexts(item, change));
  if (!isTable(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      isNoText(value, key) ? item : withTexts(item, change),
    ]),
  );
}

function isNoText(object: Table, key: string): boolean {
  const text = object[key];
  if (typeof text !== "string") return false;
  if (key === "type" || key === "mode") return /^[a-z_/]{1,32}$/.test(text);
  if (key === "data") return MEDIA.includes(String(object.type));
  return key === "base64" && "originalSize" in object;
}
