// A file can be clean while its history is not, so git is asked what it would print.
import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { formatInProject } from "../../credentials/places.js";
import { readStart } from "../../credentials/read.js";
import { repositoryOf } from "../../os/paths.js";
import { readGit } from "../../os/read-git.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { leaksRead } from "./printers.js";
import type { Invocation, Program } from "./program.js";
import { keepLines, NOTHING, plain, unknown, UNKNOWN, type Value } from "./value.js";

/** Options that only choose what to show. No other is passed on, since some write files or run programs. */
const CHOOSES =
  /^(-\d+|-[nSGU].*|--(cached|staged|all|reverse|(max-count|skip|since|until|author|grep|unified)(=.*)?))$/;
const NO_PATCH = "s no-patch stat shortstat numstat name-only name-status quiet check summary";
/** Asking git costs less than reading a larger index. */
const MAX_INDEX_BYTES = 256 * 1024;

export const git: Program = (outer) => {
  const { operands, texts } = readLeadingOptions(outer.args, "C c");
  const [{ text: action } = NOTHING, ...args] = operands;
  const call = { ...outer, args, scope: { ...outer.scope, cwd: resolve(outer.scope.cwd, ...texts("C")) } };
  if (action === "grep")
    return call.shell.command([plain("git-grep"), plain("-r"), ...args], call.scope, NOTHING);
  const { operands: words, has } = readOptions(args, "S G n");
  if (action === "add") outer.scope.hasStaged = true;
  if (action === "remote" && (has("v verbose") || /^(get-url|show)$/.test(words[0]?.text ?? "")))
    return settings(call, "remote.");
  if (action === "config") {
    const [key = "", value] = words.map(({ text }) => text).filter((text) => !/^(get|list)$/.test(text));
    const isRead =
      key === "" || (value === undefined && /url|remote|http|token|pass|key|credential/i.test(key));
    return isRead && !has("name-only unset") ? settings(call, has("get-regexp") ? "" : key) : unknown();
  }
  const isStash = action === "stash" && words[0]?.text === "show";
  const asksPatch = has("p u patch") && (action === "log" || isStash || /^(diff|show)$/.test(action));
  if (!asksPatch && (!/^(diff|show|blame|cat-file)$/.test(action) || has(NO_PATCH))) return unknown();
  if (action === "blame" || has("no-index")) return unknown(leaksRead(call, words));
  const blobs = words.flatMap(({ text }) => /^[^:]*:(?![!^(/]).+/.exec(text) ?? []);
  if (blobs.length > 0)
    return leaksAmong(
      call,
      blobs.map((blob) => [blob.replace(/^[^:]*:/, ""), () => ask(call, ["cat-file", "-p", blob])]),
    );
  if (action === "cat-file" || (action === "diff" && args.length === 0 && tracksNone(call.scope.cwd)))
    return unknown();
  const chosen = args
    .map(({ text }) => (call.scope.hasStaged && /^--(cached|staged)$/.test(text) ? "HEAD" : text))
    .filter((text) => !text.includes(UNKNOWN) && (!/^-(?!-$)/.test(text) || CHOOSES.test(text)));
  const command = isStash ? ["stash", ...chosen.splice(0, 1)] : [action];
  const patch = ask(call, [
    ...command,
    "-p",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules",
    ...chosen,
  ]);
  const files = patch.split(/^diff --(?:git|cc) /m).slice(1);
  return leaksAmong(
    call,
    files.map((part) => [/^.*?(?:"?b\/)?([^\s"]*)"?$/m.exec(part)?.[1] ?? "", () => changedLines(part)]),
  );
};

const ask = ({ scope, shell }: Invocation, args: readonly string[]): string =>
  readGit(args, scope.cwd, shell.env);

/** A patch's lines from both sides, as the file has them. */
function changedLines(patch: string): string {
  const hunks = patch.match(/^@@.*(?:\n[-+ \\].*)*/gm) ?? [];
  return hunks.join("\n").replace(/^(@@+[^@]*@@+ ?|[-+ ])/gm, "");
}

function leaksAmong({ shell }: Invocation, files: [name: string, read: () => string][]): Value {
  for (const [name, read] of files) {
    const format = formatInProject(basename(name));
    const leak = format && shell.files.leakInText(name, read(), format);
    const what = `a secret from git's copy of ${name} (add --stat, or leave it out with -- . ':!${name}')`;
    if (leak) return unknown([{ rule: "secret-file", what, names: leak.names }]);
  }
  return unknown();
}

function settings(call: Invocation, prefix: string): Value {
  const leak = call.shell.files.leakInText("git's settings", ask(call, ["config", "--list"]), "settings");
  const what =
    "a credential in git's settings (`git remote` and `git config --list --name-only` give the names)";
  const leaks = leak ? [{ rule: leak.rule, what, lines: leak.lines }] : [];
  return unknown(keepLines(leaks, ({ text }) => text.toLowerCase().startsWith(prefix.toLowerCase())));
}

/** Spares a plain `git diff` the call: the index has each tracked path as text. */
function tracksNone(cwd: string): boolean {
  const index = join(repositoryOf(cwd) ?? cwd, ".git/index");
  if (cwd.includes(UNKNOWN) || !existsSync(index) || statSync(index).size > MAX_INDEX_BYTES) return false;
  const text = readStart(index).bytes.toString("latin1");
  const names = text.match(/[\w.-]{4,}(?=\0)/g) ?? [];
  // Version 4 shortens its paths.
  return text.charCodeAt(7) < 4 && names.every((name) => (formatInProject(name) ?? "example") === "example");
}
