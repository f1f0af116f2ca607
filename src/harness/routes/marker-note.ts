import { shellWord } from "../../text/text.js";

/** What each route tells the model, in the harness's own way. */
export const MARKER_NOTE =
  "[warden:masked NAME] stands for a secret that warden hides from you. " +
  "The file or output holds the real value. " +
  "To edit around one, keep the marker as it is in your file tool's old and new text, and the value stays. " +
  "A marker cannot be copied, moved to another file or used in a shell command. " +
  "After a resume, read such a file again before you change it: outside warden's session, a marker would replace the value.";

/** A hook's command that adds the note to the conversation. */
export function printNote(hookEventName: string): string {
  const answer = { hookSpecificOutput: { hookEventName, additionalContext: MARKER_NOTE } };
  return `printf %s ${shellWord(JSON.stringify(answer))}`;
}
