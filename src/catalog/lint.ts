import { statSync } from "node:fs";
import { kindOfSecretIn } from "../detect/find.js";
import { isServed, type Lane, type ServedLane, spellings } from "../model/catalog/catalog.js";
import { hasCode } from "../model/errors.js";
import { YamlFile } from "../yaml/file.js";
import { readCatalogFile } from "./load.js";
import { catalogAsWritten } from "./parse.js";

export interface LintFinding {
  file: string;
  line: number;
  rule: "invalid" | "pasted-secret" | "mixed-risk" | "no-owner" | "interim-expired" | "old-draft";
  message: string;
}

const DRAFT_DAYS = 14;
const DAY_MS = 86_400_000;

export function lintCatalog(file: string, now = new Date()): LintFinding[] {
  const bytes = readCatalogFile(file);
  const pasted = pastedSecrets(bytes.toString(), file);
  try {
    const yaml = new YamlFile(bytes, file, "catalog");
    const findings = [...pasted, ...laneFindings(yaml, catalogAsWritten(yaml).lanes, now)];
    return findings.sort((a, b) => a.line - b.line);
  } catch (error) {
    // A pasted secret is often what broke the file, and matters more.
    if (!hasCode(error, "catalog") || pasted.length === 0) throw error;
    const [, line = "1", cause = ""] =
      /^(?::(\d+))?:? (.*)/.exec(error.message.slice(file.length)) ?? [];
    return [
      ...pasted,
      { file, line: Number(line), rule: "invalid", message: `${cause}; ${error.hint}` },
    ];
  }
}

/** Reads lines, not lanes, since a comment leaks as well as a key does. */
function pastedSecrets(text: string, file: string): LintFinding[] {
  return text.split("\n").flatMap((content, at): LintFinding[] => {
    if (/#\s*not a secret\s*$/.test(content)) return [];
    const mayHoldIds = /^[\s-]*(id|path|mount|by|nearest):/.test(content) && !content.includes("#");
    const kind = kindOfSecretIn(content, mayHoldIds);
    const message = `this looks like ${kind ?? ""}; take it out and rotate it, or end the line with "# not a secret"`;
    return kind ? [{ file, line: at + 1, rule: "pasted-secret", message }] : [];
  });
}

function laneFindings(yaml: YamlFile, lanes: readonly Lane[], now: Date): LintFinding[] {
  const nameOf = ({ id }: Lane): string => (kindOfSecretIn(id) ? "a lane" : id);
  const high = new Map<string, ServedLane>();
  for (const lane of lanes.filter(isServed)) {
    if (lane.risk === "high") for (const spelling of spellings(lane)) high.set(spelling, lane);
  }
  // A draft with no date is at least as old as the last edit.
  const lastEdit = statSync(yaml.file).mtime.toISOString();
  return lanes.flatMap((lane, at) => {
    const findings: LintFinding[] = [];
    const report = (key: string, rule: LintFinding["rule"], message: string): void => {
      const line = yaml.lineOf(["lanes", at, key]);
      findings.push({ file: yaml.file, line, rule, message: `${nameOf(lane)} ${message}` });
    };
    const lowSpellings = isServed(lane) && lane.risk === "low" ? spellings(lane) : [];
    const highLane = lowSpellings.map((spelling) => high.get(spelling)).find(Boolean);
    if (highLane) {
      const message = `says low, but ${nameOf(highLane)} on the same path is high, so both are; give them one risk`;
      report("risk", "mixed-risk", message);
    }
    if (!lane.owner?.trim() && !lane.interim) report("id", "no-owner", "has no owner; add `owner`");
    if (lane.interim && lane.interim.until < now.toISOString().slice(0, 10)) {
      const message = `was interim until ${lane.interim.until}; hand it to its intended owner, or agree a new date`;
      report("interim", "interim-expired", message);
    }
    const days = Math.floor((now.getTime() - Date.parse(lane.proposed?.at ?? lastEdit)) / DAY_MS);
    if (lane.status === "draft" && days >= DRAFT_DAYS)
      report(
        "status",
        "old-draft",
        `has been a draft for ${days} days; decide on it with \`warden review\``,
      );
    return findings;
  });
}
