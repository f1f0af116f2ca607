// jq and yq. A filter passes if it prints only a document's shape, or follows keys that lead to no secret.
import type { Leak } from "../../model/shell/hook-finding.js";
import { readOptions } from "./options.js";
import { printedVariables } from "./printed-variables.js";
import { leaksRead } from "./printers.js";
import type { Program } from "./program.js";
import { NOTHING, rearranged, unknown } from "./value.js";

const PLAIN_PATH = /^(\.\w*|\[\d*\]\??)+$/;
const SHAPE_ONLY = /^([\w.[\]]+ ?\| ?)?(keys(_unsorted)?(\[\])?|length|empty|type)$/;
/** The keys that hold no secret in the description of a token or a container. */
const HARMLESS_KEY =
  /^(State|NetworkSettings|Mounts|Name|Image|\w*(policies|ttl|name|time|renewable|accessor))$/;

/** Whether the filter starts with plain paths, each through a key that leads to no secret. */
function avoids(filter: string, { keys, isRearranged }: Leak): boolean {
  const isHarmless = (key: string): boolean =>
    keys ? !isRearranged && !keys.includes(key) : HARMLESS_KEY.test(key);
  const paths = filter.replace(/\|(?!=).*/s, "").split(",");
  return paths.every(
    (path) => PLAIN_PATH.test(path.trim()) && path.match(/(?<=\.)\w+/g)?.some(isHarmless),
  );
}

export const jq: Program = (call) => {
  const { operands, has } = readOptions(call.args);
  const [filter = NOTHING, ...files] = operands;
  if (SHAPE_ONLY.test(filter.text) || has("i inplace in-place")) return unknown();
  const leaks = leaksRead(call, files).filter((leak) => !avoids(filter.text, leak));
  // yq needs no filter, so its only operand may be a file.
  if (call.program === "yq" && files.length === 0) leaks.push(...leaksRead(call, [filter]));
  const code = `print(${filter.text.replace(/(?<![.\w"])env\b/g, "ENV")}`;
  if (code.includes("ENV")) leaks.push(...printedVariables(call, code));
  return unknown(rearranged(leaks));
};
