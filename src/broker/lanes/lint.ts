import { lintCatalog, type LintFinding } from "../../catalog/lint.js";
import type { Call } from "../call.js";

export function lint(call: Call): { file: string; findings: LintFinding[] } {
  const { file } = call.catalogFile();
  return { file, findings: lintCatalog(file) };
}
