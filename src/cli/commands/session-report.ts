import { count } from "../../model/text.js";
import { describeWidening, WAITING_EDITS } from "../../rules/widening.js";
import type { FilterReport } from "../../session/filter/filter.js";
import type { SessionEnd } from "../../session/session.js";
import type { Io } from "../io.js";

const MOST_LINES = 20;

export function atMost(lines: readonly string[]): string[] {
  const more = lines.length - MOST_LINES;
  return [...lines.slice(0, MOST_LINES), ...(more > 0 ? [`and ${more} more`] : [])];
}

export function reportEnd(io: Io, { id, writes, widenings, filter }: SessionEnd): void {
  if (filter) reportFilter(io, filter);
  if (widenings.length > 0) io.note(WAITING_EDITS, ...atMost(widenings.map(describeWidening)));
  if (writes > 0)
    io.note(
      `the agent made ${count(writes, "write")}; \`warden undo --session ${id}\` reverts the session's`,
    );
}

function reportFilter(io: Io, { state, missedHook, masked, refusals, unread }: FilterReport): void {
  const counted = (pairs: [string, number][]): string[] =>
    atMost(pairs.map(([what, times]) => `${what}: ${times}`));
  const requests = count(state.requests, "model request");
  if (masked.length > 0) {
    io.note(`masked in ${requests}:`, ...counted(masked.toSorted((a, b) => b[1] - a[1])));
    io.note(
      `the local transcript of ${state.harness} still holds those values, and resuming it without a session would send them; \`warden scan --redact\` overwrites those that the catalog has, and marks them as exposed`,
    );
  } else
    io.note(
      state.requests > 0
        ? `filtered ${requests}, with nothing to mask`
        : "no model request came through the filter",
    );
  if (state.stopped > 0)
    io.note(
      `warning: ${state.harness} left the filter's route, and was stopped ${count(state.stopped, "time")}`,
    );
  if (missedHook)
    io.note(
      `warning: ${state.harness} never ran the session's hook, so no tool call was checked for its route or for a marker`,
    );
  if (refusals.length > 0) io.note("requests that were not sent:", ...counted(refusals));
  if (unread.length > 0)
    io.note(
      "warning: these could not be read, so their secrets may have gone unmasked:",
      ...atMost(unread.map((pair) => pair.join(": "))),
    );
}
