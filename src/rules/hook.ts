// Decides on what the hook found, and words the denial. A denial never quotes the command: it may hold a value.
import { type Catalog, isServed, type ServedLane } from "../model/catalog.js";
import { unknownCase } from "../model/errors.js";
import type { Finding, Leak, StoreRead } from "../model/hook-finding.js";
import { dataPath, locate } from "../model/store.js";
import { printable, shellWord } from "../model/text.js";

export interface Denial {
  rule: string;
  reason: string;
  lane?: string;
  program?: string;
  catalog?: string;
}

/** Without a catalog, no path is known to be low risk. */
export function firstDenial(findings: readonly Finding[], catalog: Catalog | undefined): Denial | undefined {
  for (const finding of findings) {
    const denial = denialFor(finding, catalog);
    if (denial) return { ...denial, program: finding.program, catalog: catalog?.file };
  }
  return undefined;
}

function deny(rule: string, cause: string, instead: string[], lane?: string): Denial {
  const lines = [`warden: refused: ${cause}. Use instead:`, ...instead.map((command) => `  ${command}`)];
  return { rule, lane, reason: lines.map(printable).join("\n") };
}

const FIND_AND_USE = ["warden find WORDS", "warden access LANE --exec -- COMMAND"];

function safeModes(lane: string): string[] {
  return ["--exec -- COMMAND", "--out FILE", "--fingerprint"].map(
    (mode) => `warden access ${shellWord(lane)} ${mode}`,
  );
}

function denialFor(finding: Finding, catalog: Catalog | undefined): Denial | undefined {
  switch (finding.kind) {
    case "store-read":
      return decideRead(finding, catalog);
    case "print":
      return decidePrint(finding.leak, catalog);
    case "unwrap":
      return deny("unwrap", "this would print a wrapped secret", [
        "warden unwrap --exec -- COMMAND   (with the wrapping token on stdin)",
      ]);
    case "anonymous":
      return deny("identity", "this would call warden without the agent's identity", [
        "warden access LANE --exec -- COMMAND   (with the environment as it is)",
      ]);
    case "too-complex":
      return deny("limit", "the command is over 4 MiB or nested over 200 deep, so it cannot be checked", [
        "several smaller commands",
      ]);
    default:
      return unknownCase(finding);
  }
}

function decidePrint({ rule, what, lane, planned }: Leak, catalog: Catalog | undefined): Denial | undefined {
  const cause = `this would print ${what}`;
  if (rule !== "secret-file") {
    const check = "warden check   (tells whether the store and its lanes can be reached)";
    const one = rule === "store-token" ? ["printenv NAME   (for another variable)"] : [];
    return deny(rule, cause, [check, "warden access LANE --exec -- COMMAND", ...one]);
  }
  if (lane === undefined) return deny(rule, cause, FIND_AND_USE);
  // A file that exists is listed only for a high-risk value, whatever this catalog calls the lane.
  if (planned && catalog?.lanes.find(({ id }) => id === lane)?.risk === "low") return undefined;
  const [exec = ""] = safeModes(lane);
  return deny(rule, cause, [exec, `warden show ${shellWord(lane)}   (names its variables)`], lane);
}

function decideRead({ style, path, certain }: StoreRead, catalog: Catalog | undefined): Denial | undefined {
  const served = catalog?.lanes.filter(isServed) ?? [];
  const on = served.filter((lane) => dataPath(lane) === path || (style === "kv" && locate(lane) === path));
  const high = on.find(({ risk, engine }) => risk === "high" && (style !== "write" || engine === "dynamic"));
  if (high)
    return deny("store-read", `this would print the high-risk lane ${high.id}`, safeModes(high.id), high.id);
  // `kv get` adds `data/` even to a path that has it, and so reads another secret.
  const isLow = on.some((lane) => style === "api" || locate(lane) === path);
  if (isLow || !certain || style === "write" || (style === "api" && holdsNoValue(path, served)))
    return undefined;
  const cause = catalog
    ? "is not a low-risk lane of the catalog"
    : "cannot be checked without a valid catalog";
  return deny("unresolved-path", `this would print a secret whose path ${cause}`, FIND_AND_USE);
}

/** The API's metadata, capability and configuration paths. */
function holdsNoValue(path: string, lanes: readonly ServedLane[]): boolean {
  if (path.split("/").includes("..")) return false;
  if (/^(sys\/(?!raw|\0)|auth\/(?!\0)|identity\/(?!oidc|\0))/.test(path)) return true;
  const lane = lanes.find(({ mount }) => path.startsWith(`${mount}/`));
  if (lane?.engine === "kv1") return false;
  const rest = lane ? path.slice(lane.mount.length + 1) : path.replace(/^[^/]*\//, "");
  if (lane?.engine === "dynamic") return /^(static-)?roles\//.test(rest);
  return (
    /^((detailed-)?metadata|subkeys|delete|undelete|destroy)(\/|$)/.test(rest) ||
    (!!lane && rest === "config")
  );
}
