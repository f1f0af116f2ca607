import { shellWord } from "../../text/text.js";
import { hookGroup } from "../hook-entries.js";
import { printNote } from "../routes/marker-note.js";
import { listAt, type Table } from "../routes/settings.js";

/** `giveBack` is a script. Claude Code adds the hooks of the other settings files itself. */
export function withHooks(settings: Table, hook: readonly string[], giveBack: string): Table {
  const ask = hook.map(shellWord).join(" ");
  // Claude Code runs that file before each command, also in a later resume, when the script is gone.
  const source = `if [ -r ${shellWord(giveBack)} ]; then . ${shellWord(giveBack)}; fi`;
  const addSource = `printf '\\n%s\\n' ${shellWord(source)} >> "$CLAUDE_ENV_FILE"`;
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
