// What a program does with masked output that is piped to it. `run` and the hook both go by this table.
import { basename } from "node:path";

const ROLES = {
  /** Shows the text, or passes it on to be shown. */
  filter: `cat tac tee head tail less more most moar moor ov pg bat batcat lnav tspin fzf
    grep egrep fgrep rg ag ack ugrep sed awk gawk mawk nawk cut tr sort uniq wc nl pr fold fmt rev column paste
    expand unexpand col colrm strings ts pv jq yq fx jless gron xxd od hexdump hd echo printf
    ccze lolcat ansi2txt delta glow pino-pretty bunyan tap-spec xcpretty xcbeautify`,
  /** Reads a script from the pipe, unless it is given one. */
  shell: "sh bash zsh dash ksh ash fish",
  /** Leaves the pipe to a program that it starts, or that runs after it. */
  bystander: `npm npx pnpm pnpx yarn bunx env time timeout nice ionice nohup stdbuf unbuffer setsid flock command exec
    sleep date ls mkdir touch rm cd read test [ true false : break continue exit`,
};

export type PipeRole = keyof typeof ROLES | "program";

/** Programs whose pipe counts as that of the command they start. Each has its options that take a value. */
const LAUNCHERS = new Map([
  ["sudo", /^-[ughpCDRT]$/],
  ["doas", /^-[uC]$/],
  ["xargs", /^-[InPLdsEa]$/],
]);

/** The command that gets the text: `gzip` for `sudo -u backup gzip`, and `npm` for `node /usr/bin/npm`. */
function actualCommand([first = "", ...args]: readonly string[]): string[] {
  // A login shell's name begins with a dash, and npm makes its name a whole command line.
  const name = basename(first.replace(/^-|(?<=^npm) .*/, "")).replace(/(-cli)?\.[cm]?js$/, "");
  if (/^(node|perl|ruby|python[\d.]*)$/.test(name) && args[0]?.startsWith("/"))
    return actualCommand(args);
  const takesValue = LAUNCHERS.get(name);
  if (!takesValue) return [name, ...args];
  const start = args.findIndex(
    (arg, at) => !/^-|^\w+=/.test(arg) && !takesValue.test(args[at - 1] ?? ""),
  );
  return start === -1 ? [name === "xargs" ? "echo" : "sh"] : actualCommand(args.slice(start));
}

const isAmong = (name: string, names: string): boolean => names.split(/\s+/).includes(name);

export function pipeRoleOf(words: readonly string[]): PipeRole {
  const [name = "", ...args] = actualCommand(words);
  // macOS has GNU's programs as `gsed` and `gtail`.
  const isListed = (names: string): boolean =>
    isAmong(name, names) || (name.startsWith("g") && isAmong(name.slice(1), names));
  if (isListed(ROLES.filter)) return "filter";
  const getsArguments = words.slice(0, -1 - args.length).some((word) => basename(word) === "xargs");
  if (getsArguments) return "program";
  if (isListed(ROLES.shell)) return args.some((arg) => !arg.startsWith("-")) ? "shell" : "program";
  return isListed(ROLES.bystander) ? "bystander" : "program";
}

/** The files that a `tee` copies its input to. */
export function teeFiles(words: readonly string[]): string[] {
  const [name, ...args] = actualCommand(words);
  return name === "tee" ? args.filter((arg) => !arg.startsWith("-")) : [];
}
