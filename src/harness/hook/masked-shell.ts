// A script that starts the shell that runs it again, with its output passing through `warden hook output`.
import { shellWord } from "../../text/text.js";

/** The shell writes this after the command. A background process may keep the stream open for longer. */
export const END_OF_COMMAND = "\0warden:end\0";

/** Names the descriptor on which the script waits for a line from the masker. */
export const DONE_FD = "WARDEN_DONE_FD";

/** Set in the shell that was started again, and not passed on to its commands. */
const IS_MASKED = "WARDEN_MASKED";

const FAILED = "warden: this output is withheld, since it could not be masked; tell the user";
const GONE =
  "warden: warning: this output is not masked, since warden has been moved or removed; tell the user";

/**
 * A script for `sh`, whose arguments are the shell and its own. `mask` is the command line of the masker.
 *
 * `masked` pipes a command's stdout through warden, which stays for what background processes print. It returns on
 * two lines from descriptor 4: the command's status, and an empty one once its output is written. warden gets a
 * second try, since `pkill node` can catch it as it starts.
 */
const relayScript = (mask: string): string => `
  mask() { ${mask}; };
  retry() { case $? in 137|143) mask;; *) false;; esac; };
  discard() { trap "" PIPE; echo "${FAILED}"; echo >&4; cat >/dev/null; };
  run() { "$@" 3>&- 4>&-; echo $? >&4; printf "${END_OF_COMMAND.replaceAll("\0", "\\000")}"; };
  relay() { exec 5<&0; { mask || retry || discard; } <&5 >&3 2>/dev/null 3>&- 5<&- & };
  finish() { read -r first; read -r second; return $first$second; };
  masked() { { { run "$@" | relay; } 4>&1 | finish; } 3>&1; };
  merged() { "$@" 2>&1; };
  swapped() { "$@" 3>&1 1>&2 2>&3 3>&-; };
  if [ /dev/fd/1 -ef /dev/fd/2 ];
  then masked merged "$@";
  else masked swapped masked swapped "$@"; fi`;

/** For the start of a `-c` command in bash or zsh. `assignment` sets a variable for the masker alone. */
export function maskedShell(warden: readonly string[], assignment = ""): string {
  const words = warden.map(shellWord);
  const mask = `${assignment} ${DONE_FD}=4 NODE_OPTIONS= ${words.join(" ")} hook output`;
  const script = `
    if [ -n "\${${IS_MASKED}-}" ]; then typeset +x ${IS_MASKED};
    elif ${words.map((word) => `[ -r ${word} ]`).join(" && ")}; then
      export ${IS_MASKED}=1;
      exec "\${BASH:-/bin/sh}" -c ${shellWord(relayScript(mask))} warden
        "\${BASH:-$ZSH_ARGZERO}" -c "\${BASH_EXECUTION_STRING:-$ZSH_EXECUTION_STRING}";
    else echo "${GONE}" >&2; fi`;
  // One line, since it counts towards the line numbers in a command's errors.
  return script.replace(/\n */g, " ").trim();
}
