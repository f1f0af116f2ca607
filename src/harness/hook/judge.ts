import { loadCatalog, type Surroundings } from "../../catalog/load.js";
import { expandHome } from "../../credentials/path-patterns.js";
import type { Finding } from "../../model/shell/hook-finding.js";
import type { Denial } from "../../rules/hook.js";
import type { ToolCall } from "./event.js";
import { GuardedFiles } from "./guarded-files.js";
import { emptyScope } from "./program.js";
import { DryShell } from "./shell.js";
import { NOTHING, plain, TooComplex } from "./value.js";

/** What the call would do that a rule may object to. */
export function findingsIn(call: ToolCall, surroundings: Surroundings): Finding[] {
  try {
    return examine(call, surroundings);
  } catch (error) {
    // A RangeError is the stack running out.
    if (!(error instanceof TooComplex || error instanceof RangeError)) throw error;
    return [{ kind: "too-complex" }];
  }
}

/**
 * Why the call must not run, or undefined. The catalog is loaded only when there is something to decide.
 * `maskedFiles` is given where a session's filter hides the secrets of these files and of the environment.
 */
export async function judge(
  call: ToolCall,
  surroundings: Surroundings,
  findings = findingsIn(call, surroundings),
  maskedFiles?: readonly string[],
): Promise<Denial | undefined> {
  if (findings.every(({ kind }) => kind === "piped-data")) return undefined;
  const { firstDenial } = await import("../../rules/hook.js");
  const catalog = await loadCatalog(surroundings, call.cwd).catch(() => undefined);
  return firstDenial(findings, maskedFiles, catalog);
}

function examine(call: ToolCall, { env, folders }: Surroundings): Finding[] {
  if (call.kind === "other") return [];
  const { cwd } = call;
  const shell = new DryShell(new GuardedFiles(env, folders, cwd), env);
  if (call.kind === "shell") {
    shell.print(shell.script(call.command, emptyScope(cwd), NOTHING).leaks);
    return shell.findings;
  }
  const paths = call.paths.map((path) => ({
    ...plain(expandHome(path, env)),
    pattern: call.kind !== "search",
  }));
  const words = [...[...call.command, "--"].map(plain), ...paths];
  const { leaks } = shell.command(words, { ...emptyScope(cwd), globsDotFiles: true }, NOTHING);
  return leaks.map((leak) => ({ kind: "print", program: call.tool, leak }));
}
