// What a shell reads at its start. Version managers and installers put their folders first at any time, so it
// keeps moving the launchers back to the front of PATH.
import { join } from "node:path";
import { shellWord } from "../../text/text.js";
import { HEADER } from "./launcher.js";

/** For bash and zsh. A plain sh reads it too, by ~/.profile, and stops after PATH. */
export function shInit(folder: string, programs: readonly string[]): string {
  const bin = join(folder, "bin");
  // After `function`, a name is not taken for an alias.
  const functions = programs.map(
    (program) =>
      `typeset -f ${program} >/dev/null || function ${program} { PATH=${shellWord(bin)}:$PATH command ${program} "$@"; }`,
  );
  return `# ${HEADER}
__warden_first() {
  set -- ${shellWord(bin)} ":$PATH:"
  case $2 in ":$1:"*) return 0 ;; *":$1:"*) set -- "$1" "\${2%%":$1:"*}:\${2#*":$1:"}" ;; esac
  export PATH="$1\${2%:}"
}
__warden_first
case \${ZSH_VERSION:+zsh$-}\${BASH_VERSION:+bash} in zsh*[il]* | bash) ;; *) return 0 ;; esac

# These hold also where PATH changes in the same line, as in \`nvm use 22 && claude\`. A function of your own stays.
${functions.join("\n")}

__warden_prompt() {
  local last=$? name text
  __warden_first
  for name in ${programs.join(" ")}; do
    if [ -n "\${ZSH_VERSION-}" ]; then text=\${aliases[$name]-}; else text=\${BASH_ALIASES[$name]-}; fi
    case " \${__warden_told-} " in *" $name "*) continue ;; esac
    case $text in *warden*) ;; *"/$name"* | *npx\\ *)
      echo "warden: warning: your alias $name goes past the launcher, so it starts no session" >&2
      __warden_told="\${__warden_told-} $name" ;;
    esac
  done
  [ -n "\${ZSH_VERSION-}" ] || return $last
}
if [ -n "\${ZSH_VERSION-}" ]; then
  typeset -ga preexec_functions
  preexec_functions=(\${preexec_functions:#__warden_prompt} __warden_prompt)
elif [[ \${PROMPT_COMMAND-} != *__warden_prompt* ]]; then
  PROMPT_COMMAND=\${PROMPT_COMMAND:+$PROMPT_COMMAND$'\\n'}__warden_prompt
fi
`;
}

export function fishInit(folder: string): string {
  const bin = `'${join(folder, "bin").replace(/['\\]/g, "\\$&")}'`;
  return `# ${HEADER}
function __warden_first --on-variable PATH
    set -l bin ${bin}
    test "$PATH[1]" = $bin; and return
    set -l rest $PATH
    while set -l at (contains --index -- $bin $rest)
        set -e rest[$at]
    end
    set -gx PATH $bin $rest
end
__warden_first
`;
}
