// The scripts that start a harness in a session. They are plain sh, so that they work when Node or warden does not.
import { join } from "node:path";
import { shellWord } from "../../text/text.js";
import type { FilteredHarness } from "../harness.js";
import { SHIMS } from "../routes/shims.js";
import { BIN, WAY_OUT } from "./folder.js";

export interface Installation {
  /** The launchers' folder. */
  folder: string;
  node: string;
  /** warden's script. */
  script: string;
}

export const HEADER = "Written by `warden setup --always`, which replaces any edit.";
/** Names the copy of the harness to start, in place of the first on PATH. */
export const PROGRAM_VARIABLE = "WARDEN_PROGRAM";
/** Agents do start agents, but only a loop goes this deep. */
const MAX_DEPTH = 6;

export const launcherPath = (folder: string, { program }: FilteredHarness): string =>
  join(folder, "bin", program);

export const wrapperPath = (folder: string, { program }: FilteredHarness): string =>
  join(folder, `${program}-wrapper`);

/** A script's variables are named warden_*, since one that the person exports would reach the harness changed. */
export function launcher(harness: FilteredHarness, installation: Installation): string {
  const { program, session } = harness;
  return `#!/bin/sh
# Starts ${program} in a session. ${HEADER}
warden_folder=${shellWord(installation.folder)}
warden_node=${shellWord(installation.node)}
warden_script=${shellWord(installation.script)}

${findHarness(program)}

${startDirectly(session.launch.direct)}

# Inside a session there is no way out.
warden_way_out=
if [ ! -d "$WARDEN_SESSION_FOLDER" ] && [ ! -d "$warden_shims" ]; then
  if [ "$WARDEN_OFF" = 1 ]; then
    unset WARDEN_OFF
    echo "warden: warning: WARDEN_OFF is set, so ${program} runs without a session, and nothing is masked" >&2
    exec "$warden_program" "$@"
  fi
  warden_way_out="warden: to start ${program} this once without warden, with nothing masked, run this with the same arguments:
  WARDEN_OFF=1 ${program}"
fi

${FIND_WARDEN}

export ${WAY_OUT}="$warden_way_out"
exec "$warden_node" --require "$warden_folder/way-out.cjs" "$warden_script" session -- "$warden_program" "$@"
`;
}

function findHarness(program: string): string {
  return `# The harness's PATH has no launcher, since a version manager's shim may look the name up again.
warden_name=\${${PROGRAM_VARIABLE}:-${program}}
unset ${PROGRAM_VARIABLE}
case $warden_name in */*) warden_program=$warden_name ;; *) warden_program= ;; esac
warden_rest=$PATH:
warden_path=
warden_shims=
while [ -n "$warden_rest" ]; do
  warden_entry=\${warden_rest%%:*}
  warden_rest=\${warden_rest#*:}
  case \${warden_entry%/} in *${BIN}) continue ;; esac
  warden_path=$warden_path$warden_entry:
  case $warden_entry in */${SHIMS}) warden_shims=$warden_entry && continue ;; esac
  warden_file=\${warden_entry:-.}/$warden_name
  if [ -z "$warden_program" ] && [ -f "$warden_file" ] && [ -x "$warden_file" ] && [ ! "$warden_file" -ef "$0" ]; then
    warden_program=$warden_file
  fi
done
PATH=\${warden_path%:}
if [ -z "$warden_program" ]; then
  echo "$warden_name: command not found (only warden's launcher is on PATH)" >&2
  exit 127
fi
export WARDEN_LAUNCH_DEPTH=$((\${WARDEN_LAUNCH_DEPTH:-0} + 1))
if [ "$WARDEN_LAUNCH_DEPTH" -gt ${MAX_DEPTH} ]; then
  echo "warden: $warden_program keeps starting warden's launcher. Have it name the real ${program} by its path" >&2
  exit 126
fi`;
}

/** Each pattern takes a whole argument, since a prompt may begin with the same word. */
function startDirectly(subcommands: readonly string[]): string {
  const start = 'exec "$warden_program" "$@"';
  const when = (subject: string, words: readonly string[]): string[] =>
    words.length > 0
      ? [`case ${subject} in ${words.map(shellWord).join(" | ")}) ${start} ;; esac`]
      : [];
  const flags = ["--version", "-v", "-V", "--help", "-h"].map((flag) => `1 ${flag}`);
  return [
    "# These call no model.",
    ...when('"$# $1"', flags),
    `case "$# $2" in "2 --help" | "2 -h") case $1 in [a-z]*) ${start} ;; esac ;; esac`,
    ...when(
      "$1",
      subcommands.filter((words) => !words.includes(" ")),
    ),
    ...when(
      '"$1 $2"',
      subcommands.filter((words) => words.includes(" ")),
    ),
  ].join("\n");
}

const FIND_WARDEN = `warden_lacks() {
  echo "warden: $1, so nothing was started" >&2
  echo "hint: install $2, then run \\\`warden setup --always\\\`" >&2
  [ -z "$warden_way_out" ] || echo "$warden_way_out" >&2
  exit 127
}
# The Node that installed warden comes first, since a project may ask for one that is too old.
if ! "$warden_node" --version >/dev/null 2>&1; then
  node --version >/dev/null 2>&1 || warden_lacks "neither $warden_node nor the node on PATH runs" Node
  warden_node=node
fi
if [ ! -f "$warden_script" ]; then
  warden_file=$(command -v warden) && read -r warden_line <"$warden_file" && [ "$warden_line" = "#!/usr/bin/env node" ] ||
    warden_lacks "$warden_script is gone" warden
  warden_script=$warden_file
fi
[ -f "$warden_folder/way-out.cjs" ] || warden_lacks "$warden_folder is incomplete" warden
# Under another version of Node, the agent and its hooks would find no warden.
command -v warden >/dev/null || PATH=$PATH:$warden_folder/fallback`;

/** For an editor that passes its own copy of the harness. It passes none where it has none. */
export function wrapper(harness: FilteredHarness, { folder }: Installation): string {
  return `#!/bin/sh
# ${HEADER}
case $1 in /* | node)
  export ${PROGRAM_VARIABLE}="$1"
  shift ;;
esac
exec ${shellWord(launcherPath(folder, harness))} "$@"
`;
}

export function fallbackWarden({ node, script }: Installation): string {
  return `#!/bin/sh
# ${HEADER}
warden_node=${shellWord(node)}
[ -x "$warden_node" ] || warden_node=node
exec "$warden_node" ${shellWord(script)} "$@"
`;
}

/** Node loads it before warden, so it speaks also for a warden that cannot load. Any Node can parse it. */
export const WAY_OUT_SCRIPT = `// ${HEADER}
process.on("exit", function (status) {
  var wayOut = process.env.${WAY_OUT};
  if (wayOut === undefined || !require("worker_threads").isMainThread) return;
  if (wayOut) require("fs").writeSync(2, wayOut + "\\n");
  if (!status) process.exitCode = 1;
});
`;
