// What a session says at its end: one line of facts, and the command that resumes it.
import { dirname } from "node:path";
import { count, groupBy, shellWord } from "../../text/text.js";
import { describeWidening, WAITING_EDITS } from "../../rules/widening.js";
import type { FilterReport } from "../../session/filter/filter.js";
import type { SessionEnd } from "../../session/session.js";
import type { Io } from "../io.js";

const MOST_LINES = 20;
const MOST_NAMES = 8;

export function atMost(items: readonly string[], most = MOST_LINES): string[] {
  const more = items.length - most;
  return [...items.slice(0, most), ...(more > 0 ? [`and ${more} more`] : [])];
}

const listed = (items: readonly string[]): string => atMost(items, MOST_NAMES).join(", ");
const withDetail = ([what, detail]: [string, string | number]): string => `${what} (${detail})`;

/** `flags` are those that the session was started with. */
export function reportEnd(
  io: Io,
  { id, writes, widenings, filter }: SessionEnd,
  flags: readonly string[],
): void {
  const facts = factsOf(filter);
  if (writes > 0)
    facts.push(
      `the agent made ${count(writes, "write")}, which \`warden undo --session ${id}\` reverts`,
    );
  if (widenings.length > 0)
    facts.push(`${WAITING_EDITS} ${listed(widenings.map(describeWidening))}`);
  io.note(facts.join("; "));
  if (filter.resume)
    io.note(
      `to resume: ${["warden", "session", ...flags, "--"].map(shellWord).join(" ")} ${filter.resume}`,
    );
}

function factsOf({
  state,
  missedHook,
  masked,
  refusals,
  unread,
  cleaning,
}: FilterReport): string[] {
  const { harness, stopped } = state;
  const requests = count(state.requests, "model request");
  const names = listed(masked.toSorted((a, b) => b[1] - a[1]).map(withDetail));
  const nothing =
    state.requests > 0
      ? `filtered ${requests}, with nothing to mask`
      : "no model request came through the filter";
  return [
    masked.length > 0 ? `masked in ${requests}: ${names}` : nothing,
    stopped > 0 &&
      `warning: ${harness} left the filter's route, and was stopped ${count(stopped, "time")}`,
    missedHook && `warning: ${harness} never ran the session's hook, so no tool call was checked`,
    refusals.length > 0 && `requests that were not sent: ${listed(refusals.map(withDetail))}`,
    unread.length > 0 &&
      `warning: not read, so perhaps not masked: ${listed(unread.map(withDetail))}`,
    cleaning.left.length > 0 && `warning: not cleaned: ${cleaning.left.map(withDetail).join(", ")}`,
    cleaning.kept.length > 0 &&
      `values stay, for a rewind, in ${byFolder(cleaning.kept).join(", ")}`,
  ].filter((fact) => fact !== false);
}

/** As a shell spells several files of one folder. */
function byFolder(files: readonly string[]): string[] {
  return [...groupBy(files, dirname)].map(([folder, inFolder]) => {
    const names = inFolder.map((file) => file.slice(folder.length + 1));
    return `${folder}/${names.length > 1 ? `{${names.join()}}` : names.join()}`;
  });
}
