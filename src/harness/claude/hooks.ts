// The hooks of a session, which the session adds itself or an organisation deploys.
import { shellWord } from "../../text/text.js";
import { hookGroup } from "../hook-entries.js";
import { printNote } from "../routes/marker-note.js";
import { listAt, type Table } from "../routes/settings.js";

/** Names the script that gives commands their variables back. Only a session sets it. */
export const GIVE_BACK_VARIABLE = "WARDEN_GIVE_BACK";

/** Claude Code runs this before each command, also in a later resume, when the script is gone. */
const SOURCE = `if [ -r "$${GIVE_BACK_VARIABLE}" ]; then . "$${GIVE_BACK_VARIABLE}"; fi`;

/** `ask` is the command line of warden's hook. Claude Code adds the hooks of the other settings files itself. */
export function withHooks(settings: Table, ask: string): Table {
  const addSource = `printf '\\n%s\\n' ${shellWord(SOURCE)} >> "$CLAUDE_ENV_FILE"`;
  const commands = {
    PreToolUse: ask,
    UserPromptSubmit: ask,
    // It also runs after compaction, and on a resume.
    SessionStart: `${addSource}; ${printNote("SessionStart")}`,
    SubagentStart: printNote("SubagentStart"),
  };
  return Object.fromEntries(
    Object.entries(commands).map(([event, command]) => [
      event,
      [...listAt(settings, "hooks", event), { matcher: "*", ...hookGroup(command) }],
    ]),
  );
}
