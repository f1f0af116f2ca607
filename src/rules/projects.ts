// How far a session follows its harness into other projects.

/** Besides the first. As many again may be only masked, so that an agent's wandering never crowds out a person's work. */
export const MOST_PROJECTS = 32;

/** A folder that the hook has reported. */
export interface FolderReport {
  folder: string;
  /** Otherwise it came with a tool call. */
  isPrompt: boolean;
  /** The session's own harness has an agent, which started this one. */
  isFromAgentsHarness: boolean;
}

/** An agent chooses where its tools run, and a person where they prompt. */
export function isByPerson({ isPrompt, isFromAgentsHarness }: FolderReport): boolean {
  return isPrompt && !isFromAgentsHarness;
}

/** Any process in a session can pose as the hook, and isolation has to hold against one that does. */
export function opensCatalog(report: FolderReport, isIsolated: boolean): boolean {
  return isByPerson(report) && !isIsolated;
}

/** Past the limit a prompt stops. A tool call goes on, since the hook guards the files that are not masked. */
export function whyPastLimit({ isPrompt }: FolderReport): string | undefined {
  return isPrompt
    ? `warden: stopped, since this session is at its limit of ${MOST_PROJECTS} further projects, and would not mask this one's secrets. Start the editor or the agent again.`
    : undefined;
}
