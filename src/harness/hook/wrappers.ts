// Programs that start another.
import { fitsAny } from "../../credentials/commands.js";
import type { Leak } from "../../model/shell/hook-finding.js";
import {
  assignLeading,
  markSourced,
  TOKEN_VARIABLES,
  UNKNOWN_VARIABLE,
  withDotenv,
  withoutEnvironment,
} from "./environment.js";
import { readLeadingOptions, readOptions } from "./options.js";
import {
  type Invocation,
  type Program,
  programTable,
  type ShellState,
  subshell,
} from "./program.js";
import {
  concat,
  leaksOf,
  NOTHING,
  plain,
  rearranged,
  textsOf,
  unknown,
  UNKNOWN,
  type Value,
} from "./value.js";

const STORE_READ = /(^|\/)(bao|vault) (kv get|read) .*\//;
/** Words that show a program stores or sends its input, and does not print it. */
const TAKES_INPUT = [
  "--\\w+-stdin|--with-token",
  "set|put|add|insert|store|save|copy|create|update|apply|import|load|restore|upload|push|send|publish|login|encrypt|seal|pubkey !--dry-run|(-o)?(ya?ml|json)",
];

/**
 * An unknown program may start the store's client, as strace or `docker run` would.
 * It is assumed not to print a credential that is piped in. It is assumed to print a piped file,
 * unless its words are among `TAKES_INPUT`.
 */
export const otherProgram: Program = ({ args, shell, scope, stdin }) => {
  const at = args.findLastIndex(({ text }) => /^(\S*\/)?(bao|vault)$/.test(text));
  if (at !== -1 && STORE_READ.test(concat(args.slice(at), " ").text))
    return shell.command(args.slice(at), scope, stdin);
  if (fitsAny(TAKES_INPUT, textsOf(args))) return unknown();
  const isFile = ({ rule, lines }: Leak): boolean =>
    lines !== undefined || !/^(credential-command|secret-variable)$/.test(rule);
  return unknown(rearranged(stdin.leaks.filter(isFile)));
};

/** Starts the command that follows its options and `skip` operands of its own. */
function wrapper(takeValues = "", skip = 0): Program {
  return ({ args, shell, scope, stdin }) =>
    shell.command(readLeadingOptions(args, takeValues).operands.slice(skip), scope, stdin);
}

/** Starts the command that follows the options from argument `at` on. */
function runFrom(call: Invocation, at: number): Value {
  return wrapper()({ ...call, args: call.args.slice(at) });
}

function runAfterDashes(call: Invocation): Value | undefined {
  const dashes = call.args.findIndex(({ text }) => text === "--");
  return dashes === -1 ? undefined : runFrom(call, dashes);
}

function runText(call: Invocation, words: readonly Value[], scope = subshell(call.scope)): Value {
  const { text, leaks } = concat(words, " ");
  // The script is parsed anew, which loses track of where in it the secret is.
  markSourced(scope, leaks);
  const source = text.replaceAll(UNKNOWN, () => `\${${UNKNOWN_VARIABLE}}`);
  return call.shell.script(source, scope, call.stdin);
}

/** Another machine or container, whose variables and files are not these. */
function remoteScope(scope: ShellState): ShellState {
  return { ...withoutEnvironment(scope), anonymous: false, cwd: "/elsewhere" };
}

const posixShell: Program = (call) => {
  const { operands, has } = readLeadingOptions(call.args, "o O rcfile");
  const scope = { ...subshell(call.scope), tracing: has("x") };
  // A login shell sets PATH anew.
  if (has("l login")) scope.harnessStart = "unrouted";
  const [script, ...parameters] = operands;
  if (has("n")) return NOTHING;
  if (!script || has("s")) return runText({ ...call, stdin: NOTHING }, [call.stdin], scope);
  if (!has("c"))
    return concat([
      call.shell.command([plain("source"), script], scope, NOTHING),
      otherProgram(call),
    ]);
  parameters.forEach((value, at) => (scope.variables[at] = value));
  for (const name of ["@", "*"]) scope.variables[name] = concat(parameters.slice(1), " ");
  return runText(call, [script], scope);
};

const warden: Program = (call) => {
  const { args, shell, scope } = call;
  if (scope.anonymous) shell.findings.push({ kind: "anonymous", program: "warden" });
  const start = args.findIndex(({ text }) => /^--(exec|from-exec|)$/.test(text));
  const own = readOptions(
    start === -1 ? args : args.slice(0, start),
    "out field format catalog ttl",
  );
  const [action, lane] = own.operands.map(({ text }) => text);
  const leak = {
    rule: "secret-file",
    lane: action === "access" ? lane : undefined,
    planned: true,
  } as const;
  for (const file of own.values("out"))
    shell.files.add(file, scope.cwd, { ...leak, what: `${file.text}, which would hold a secret` });
  if (start === -1) return unknown();
  const child = subshell(scope);
  if (action === "session") child.harnessStart = "routed";
  if (!args.some(({ text }) => text === "--keep-token"))
    for (const name of TOKEN_VARIABLES) child.variables[name] = null;
  const output = runFrom({ ...call, scope: child }, start + 1);
  // `put --from-exec` stores the output.
  if (args[start]?.text === "--from-exec") return unknown();
  return { ...output, isMasked: action !== "session" && !own.has("no-mask") };
};

const packageRunner: Program = (call) => {
  const { operands, values } = readLeadingOptions(call.args, "p package c call");
  const [name, ...args] = operands;
  if (!name) return runText(call, values("c call"));
  const scope: ShellState = { ...call.scope, harnessStart: "unrouted" };
  return call.shell.command(
    [plain(name.text.replace(/(?<=.)@.*/, "")), ...args],
    scope,
    call.stdin,
  );
};

export const WRAPPERS = programTable({
  "sh bash zsh dash ksh ash fish": posixShell,
  "warden warden-cli warden.js": warden,
  "npx bunx pnpx": packageRunner,
  "npm pnpm yarn"(call) {
    const [action, ...args] = call.args;
    if (/^(exec|x|dlx)$/.test(action?.text ?? "")) return packageRunner({ ...call, args });
    return action?.text === "warden" ? warden({ ...call, args }) : otherProgram(call);
  },
  "noglob nocorrect nohup builtin setsid busybox toybox unbuffer caffeinate": wrapper(),
  "nice ionice": wrapper("n c"),
  time: wrapper("f o"),
  stdbuf: wrapper("i o e"),
  timeout: wrapper("s k signal kill-after", 1),
  flock: wrapper("w", 1),
  command: (call) =>
    /^-[vV]/.test(call.args[0]?.text ?? "") ? concat(call.args.slice(1)) : wrapper()(call),
  direnv: (call) =>
    wrapper("", 2)({ ...call, scope: withDotenv(call, [plain(".envrc"), plain(".env")]) }),
  "uv poetry pipenv bundle": (call) =>
    /^(run|exec)$/.test(call.args[0]?.text ?? "") ? runFrom(call, 1) : otherProgram(call),
  "mise op doppler infisical aws-vault varlock": (call) =>
    runAfterDashes(call) ?? otherProgram(call),
  "dotenv dotenvx"(call) {
    const end = call.args.findIndex(({ text }) => text === "--" || text === "run");
    const dashes = call.args.findIndex(({ text }) => text === "--");
    const { values } = readOptions(call.args.slice(0, Math.max(end, dashes)), "e f env-file");
    const inner = { ...call, scope: withDotenv(call, values("e f env-file")) };
    return runAfterDashes(inner) ?? (end === -1 ? otherProgram(call) : runFrom(inner, end + 1));
  },
  "env-cmd"(call) {
    const { operands, values } = readLeadingOptions(call.args, "f file e");
    return call.shell.command(operands, withDotenv(call, values("f file")), call.stdin);
  },
  exec(call) {
    const clears = call.args[0]?.text === "-c";
    return wrapper("a")(clears ? { ...call, scope: withoutEnvironment(call.scope) } : call);
  },
  eval: (call) => runText(call, call.args, call.scope),
  trap: (call) => runText(call, call.args.slice(0, 1)),
  script(call) {
    const { operands, values, has } = readOptions(call.args, "c command");
    // BSD's takes the command after its file.
    return runText(call, has("c command") ? values("c command") : operands.slice(1));
  },
  watch: (call) => runText(call, readLeadingOptions(call.args, "n interval").operands),
  "sudo doas"({ args, shell, scope, stdin }) {
    const { operands, has } = readLeadingOptions(args, "u g h p C D R T user group");
    const inner = has("E preserve-env") ? subshell(scope) : withoutEnvironment(scope);
    return shell.command(assignLeading(shell, inner, operands), inner, stdin);
  },
  su: (call) =>
    runText(
      call,
      readOptions(call.args, "c command").values("c command"),
      withoutEnvironment(call.scope),
    ),
  xargs({ args, shell, scope, stdin: piped }) {
    const { operands, values } = readLeadingOptions(args, "I n P L d s E a");
    const [file] = values("a");
    const stdin = file ? unknown(shell.read(file, scope)) : piped;
    const words = (stdin.text.match(/\S+/g) ?? []).map((text) => ({ ...stdin, text }));
    const items = words.length > 0 ? words : [unknown(stdin.leaks)];
    const [mark] = values("I");
    const command = operands.length > 0 ? operands : [plain("echo")];
    if (!mark) return shell.command([...command, ...items], scope, NOTHING);
    const item = items.length === 1 ? concat(items).text : UNKNOWN;
    const filled = command.flatMap((word) => {
      if (word.text === mark.text) return items;
      if (!word.text.includes(mark.text)) return [word];
      return [{ text: word.text.replaceAll(mark.text, () => item), leaks: leaksOf([word, stdin]) }];
    });
    return shell.command(filled, scope, NOTHING);
  },
  ssh(call) {
    const { operands } = readLeadingOptions(call.args, "i p o l F J L R D E b c S W");
    return runText(
      call,
      operands.length > 1 ? operands.slice(1) : [plain("sh")],
      remoteScope(call.scope),
    );
  },
  "docker docker-compose podman nerdctl kubectl oc"(call) {
    const at = call.args.findIndex(({ text }) => text === "exec");
    if (at === -1) return otherProgram(call);
    const scope = { ...remoteScope(call.scope), inContainer: true };
    const inside = { ...call, args: call.args.slice(at + 1), scope };
    return runAfterDashes(inside) ?? wrapper("e env u user w workdir env-file", 1)(inside);
  },
});
