// A file can be clean while its history is not, so git is asked what it would print.

import { basename, join, resolve } from "node:path";
import { formatInProject } from "../../credentials/places.js";
import type { Leak } from "../../model/shell/hook-finding.js";
import { shellWord } from "../../text/text.js";
import { readGit } from "../../os/read-git.js";
import { checkCommit } from "./commit.js";
import { readLeadingOptions, readOptions } from "./options.js";
import { leaksRead } from "./printers.js";
import type { Invocation, Program } from "./program.js";
import { topOf } from "./staging.js";
import {
  keepLines,
  NOTHING,
  plain,
  rearranged,
  textsOf,
  unknown,
  UNKNOWN,
  type Value,
} from "./value.js";

/** Options that only choose what to show. No other is passed on, since some write files or run programs. */
const CHOOSES =
  /^(-\d+|-[nSGU].*|--(cached|staged|all|reverse|(max-count|skip|since|until|author|grep|unified)(=.*)?))$/;
const PATCH = "p u patch U unified patch-with-stat patch-with-raw";
const PLAIN_PATCH = "-p --no-color --no-ext-diff --no-textconv --ignore-submodules";
const NO_PATCH = "s no-patch stat shortstat numstat name-only name-status quiet check summary";

/** The `diff` or `log` whose patch another action prints. */
function samePatchAs(action: string, args: Invocation["args"]): string[] | undefined {
  const { operands, has, values } = readOptions(args, "m message F C c n");
  const texts = textsOf(args);
  if (has("v verbose") && (action === "status" || (action === "commit" && has("dry-run"))))
    return ["diff", has("a all") || values("v verbose").length > 1 ? "HEAD" : "--cached"];
  if (/^(add|checkout|commit|reset|restore)$/.test(action) && has("p patch"))
    return ["diff", "HEAD", "--", ...textsOf(operands)];
  if (action === "format-patch" && has("stdout")) {
    const isCounted = texts.some((text) => /^-\d+$|\.\./.test(text));
    return [
      "log",
      "-p",
      ...texts.map((text) => (isCounted || text.startsWith("-") ? text : `${text}..`)),
    ];
  }
  if (/^(whatchanged|reflog)$/.test(action))
    return ["log", ...texts.filter((text) => text !== "show")];
  if (/^diff-(index|files)$/.test(action) && has(PATCH)) return ["diff", ...texts];
  if (action === "diff-tree" && has(PATCH))
    return [operands.length > 1 ? "diff" : "show", ...texts];
  return undefined;
}

export const git: Program = (outer) => {
  const { operands, texts } = readLeadingOptions(outer.args, "C c");
  const [{ text: action } = NOTHING, ...args] = operands;
  const scope = { ...outer.scope, cwd: resolve(outer.scope.cwd, ...texts("C")) };
  const call = { ...outer, args, scope };
  if (action === "grep")
    return call.shell.command([plain("git-grep"), plain("-r"), ...args], scope, NOTHING);
  call.shell.staging.noteGit(action, args, scope.cwd);
  if (action === "commit") checkCommit(call);

  const same = samePatchAs(action, args);
  if (same)
    return leaksInPatch({ ...call, args: same.map(plain) }, `git ${same.map(shellWord).join(" ")}`);
  if (action === "remote" || action === "config") return printsSettings(call, action);
  if (action === "stripspace") return call.stdin;
  const { operands: words } = readOptions(args, "S G n");
  if (action === "blame") return unknown(rearranged(leaksRead(call, words)));
  const inBlobs = /^(show|cat-file|diff)$/.test(action) ? leaksInBlobs(call, words) : [];
  if (inBlobs.length > 0) return unknown(action === "diff" ? rearranged(inBlobs) : inBlobs);
  return leaksInPatch({ ...call, args: operands }, "THIS COMMAND");
};

function printsSettings(call: Invocation, action: "remote" | "config"): Value {
  const { operands, has } = readOptions(call.args, "S G n");
  const words = textsOf(operands);
  if (action === "remote") {
    const showsUrl = has("v verbose") || /^(get-url|show)$/.test(words[0] ?? "");
    return showsUrl ? settings(call, "remote.") : unknown();
  }
  const [key = "", value] = words.filter((text) => !/^(get|list)$/.test(text));
  const isRead =
    key === "" || (value === undefined && /url|remote|http|token|pass|key|credential/i.test(key));
  if (!isRead || has("name-only unset")) return unknown();
  return settings(call, has("get-regexp") ? "" : key);
}

/** For files that are named as REVISION:PATH. No option makes `show` leave one out. */
function leaksInBlobs(call: Invocation, words: readonly Value[]): Leak[] {
  const instead = ["git show REVISION:PATH | grep NAME   (for a line that holds no secret)"];
  return textsOf(words)
    .flatMap((text) => /^[^:]*:(?![!^(/]).+/.exec(text) ?? [])
    .flatMap((blob) =>
      leaksInCopy(call, blob.replace(/^[^:]*:/, ""), ask(call, ["cat-file", "-p", blob]), instead),
    );
}

/** `call` starts at git's action, and `again` is how a hint repeats it. */
function leaksInPatch(call: Invocation, again: string): Value {
  const [{ text: action } = NOTHING, ...args] = call.args;
  const { operands: words, has } = readOptions(args, "S G n");
  const isStash = action === "stash" && words[0]?.text === "show";
  const printsPatch = has(PATCH) || (/^(diff|show)$/.test(action) && !has(NO_PATCH));
  if (!printsPatch || !(isStash || /^(diff|show|log)$/.test(action))) return unknown();
  if (has("no-index")) return unknown(rearranged(leaksRead(call, words)));

  const { staging } = call.shell;
  const hasStaged = staging.steps.some(({ effect }) => effect !== "unstage");
  if (hasStaged && action === "diff" && has("cached staged") && words.length === 0) {
    // git has no patch yet for a file that an earlier part of this command adds.
    const top = topOf(call.scope.cwd);
    const known = staging.newFiles(top).filter(({ path }) => formatInProject(basename(path)));
    const leaks = known.flatMap(({ path }) => call.shell.files.leaksOf(join(top, path)));
    if (leaks.length > 0) return unknown(rearranged(leaks));
  }
  const chosen = args
    .map(({ text }) => (hasStaged && /^--(cached|staged)$/.test(text) ? "HEAD" : text))
    .filter((text) => !text.includes(UNKNOWN) && (!/^-(?!-$)/.test(text) || CHOOSES.test(text)));
  const command = isStash ? ["stash", ...chosen.splice(0, 1)] : [action];
  const files = ask(call, [...command, ...PLAIN_PATCH.split(" "), ...chosen]).split(
    /^diff --(?:git|cc) /m,
  );
  for (const part of files.slice(1)) {
    const name = /^.*?(?:"?b\/)?([^\s"]*)"?$/m.exec(part)?.[1] ?? "";
    const without = `${again} -- ${shellWord(`:(top,exclude)*${name}`)}   (the other files)`;
    const leaks = leaksInCopy(call, name, changedLines(part), [
      ...(isStash ? [] : [without]),
      `git ${command.join(" ")} --stat   (the names of the files, with no -p or -U)`,
    ]);
    if (leaks.length > 0) return unknown(rearranged(leaks));
  }
  return unknown();
}

const ask = ({ scope, shell }: Invocation, args: readonly string[]): string =>
  readGit(args, scope.cwd, shell.env);

/** A patch's lines from both sides, as the file has them. */
function changedLines(patch: string): string {
  const hunks = patch.match(/^@@.*(?:\n[-+ \\].*)*/gm) ?? [];
  return hunks.join("\n").replace(/^(@@+[^@]*@@+ ?|[-+ ])/gm, "");
}

function leaksInCopy({ shell }: Invocation, name: string, text: string, instead: string[]): Leak[] {
  const what = `a secret from git's copy of ${name}`;
  return shell.files
    .leaksInCopy(name, text)
    .map((leak) => ({ ...leak, what, file: undefined, instead }));
}

function settings(call: Invocation, prefix: string): Value {
  const leak = call.shell.files.leakInText(
    "git's settings",
    ask(call, ["config", "--list"]),
    "settings",
  );
  if (!leak) return unknown();
  const instead = ["git remote", "git config --list --name-only"];
  const shown = {
    rule: leak.rule,
    what: "a credential in git's settings",
    lines: leak.lines,
    instead,
  };
  return unknown(
    keepLines([shown], ({ text }) => text.toLowerCase().startsWith(prefix.toLowerCase())),
  );
}
