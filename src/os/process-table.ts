// Other processes, and what they have open. Each answer is empty for one that is gone, or that this one may not see.

import { constants, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { attempt } from "./attempt.js";
import { outputOf, processStatus, statFields } from "./processes.js";

export interface Descriptor {
  /** A path, or an id of the pipe. */
  name: string;
  kind: "pipe" | "socket" | "file" | "device";
  /** The name that the other end has. */
  peer: string;
}

export interface ProcessTable {
  self: number;
  parent(pid: number): number | undefined;
  /** The oldest first. */
  children(pid: number): number[];
  words(pid: number): string[];
  /** It is still a copy of its parent, as a subshell is. */
  isFork(pid: number): boolean;
  waitsForInput(pid: number): boolean;
  descriptor(pid: number, fd: number): Descriptor | undefined;
  appends(pid: number, fd: number): boolean;
  /** The descriptor by which it reads the pipe of this name. "hidden" if its descriptors cannot be seen. */
  readsFrom(pid: number, name: string): number | "no" | "hidden";
}

const FORKED_WITHOUT_EXEC = 0x40;

const read = (pid: number, file: string): string | undefined =>
  attempt(() => readFileSync(`/proc/${pid}/${file}`, "utf8"));
const link = (pid: number, fd: number | string): string | undefined =>
  attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`));
const list = (folder: string): string[] => attempt(() => readdirSync(folder)) ?? [];

const pidsIn = (text: string): number[] => text.split(" ").filter(Boolean).map(Number);

function linuxTable(): ProcessTable {
  // In a sandbox, /proc may count processes differently.
  const self = Number(attempt(() => readlinkSync("/proc/self")));
  const parent = (pid: number): number | undefined => processStatus(pid)?.parent;
  return {
    self,
    parent,
    children(pid) {
      const lists = list(`/proc/${pid}/task`).map((task) => read(pid, `task/${task}/children`));
      if (lists.some((each) => each !== undefined)) return pidsIn(lists.join(""));
      // Not every kernel keeps those lists.
      return list("/proc")
        .map(Number)
        .filter((other) => other > 0 && parent(other) === pid);
    },
    words: (pid) => (read(pid, "cmdline") ?? "").replace(/\0+$/, "").split("\0"),
    isFork: (pid) => (Number(statFields(pid)[6]) & FORKED_WITHOUT_EXEC) > 0,
    waitsForInput: (pid) => /pipe_(read|wait)/.test(read(pid, "wchan") ?? ""),
    descriptor(pid, fd) {
      const name = link(pid, fd);
      if (!name) return undefined;
      if (name.startsWith("pipe:")) return { name, kind: "pipe", peer: name };
      // Some shells make a pipeline of socket pairs, whose ends are numbered in a row.
      if (name.startsWith("socket:")) {
        const peer = `socket:[${parseInt(name.slice("socket:[".length)) - 1}]`;
        return { name, kind: "socket", peer };
      }
      const stats = attempt(() => statSync(`/proc/${pid}/fd/${fd}`));
      if (stats?.isFIFO()) return { name, kind: "pipe", peer: name };
      return { name, kind: stats?.isFile() ? "file" : "device", peer: name };
    },
    appends(pid, fd) {
      const [, flags = ""] = /flags:\s*(\d+)/.exec(read(pid, `fdinfo/${fd}`) ?? "") ?? [];
      return (parseInt(flags, 8) & constants.O_APPEND) > 0;
    },
    readsFrom(pid, name) {
      const isReadEnd = (fd: string): boolean =>
        link(pid, fd) === name &&
        ((attempt(() => lstatSync(`/proc/${pid}/fd/${fd}`).mode) ?? 0) & 0o400) > 0;
      if (isReadEnd("0")) return 0;
      const all = attempt(() => readdirSync(`/proc/${pid}/fd`));
      if (!all) return "hidden";
      const fd = all.find(isReadEnd);
      return fd ? Number(fd) : "no";
    },
  };
}

const LSOF_KINDS: Record<string, Descriptor["kind"]> = {
  PIPE: "pipe",
  FIFO: "pipe",
  unix: "socket",
  REG: "file",
};

interface OpenFile extends Descriptor {
  fd: number;
  flags: number;
  canRead: boolean;
}

function askLsof(pid: number): OpenFile[] {
  const listing = outputOf("/usr/sbin/lsof", "-nPw", "-F", "fatdGn", "-p", String(pid));
  const entries = listing.split(/^(?=f)/m).filter((entry) => /^f\d/.test(entry));
  return entries.map((entry) => {
    const field = (letter: string): string =>
      new RegExp(`^${letter}(.*)`, "m").exec(entry)?.[1] ?? "";
    // Each end of a pipe has an address, and is named after the other's.
    const peer = field("n").replace(/^->/, "");
    return {
      fd: parseInt(field("f")),
      name: peer === field("n") ? peer : field("d"),
      peer,
      kind: LSOF_KINDS[field("t")] ?? "device",
      flags: parseInt(field("G")),
      canRead: field("a") !== "w",
    };
  });
}

/** macOS has no /proc, so this asks `ps` and `lsof`. */
function macTable(): ProcessTable {
  const rows = outputOf("/bin/ps", "-axww", "-o", "pid=,ppid=,args=")
    .split("\n")
    .map((line) => line.trim().split(/ +/))
    .map(([pid, parent, ...words]) => ({ pid: Number(pid), parent: Number(parent), words }));
  const row = (pid?: number): (typeof rows)[number] | undefined =>
    rows.find((each) => each.pid === pid);
  const asked = new Map<number, OpenFile[]>();
  const opened = (pid: number): OpenFile[] => {
    const files = asked.get(pid) ?? askLsof(pid);
    asked.set(pid, files);
    return files;
  };
  const descriptor = (pid: number, fd: number): OpenFile | undefined =>
    opened(pid).find((each) => each.fd === fd);
  return {
    self: process.pid,
    parent: (pid) => row(pid)?.parent,
    children: (pid) => rows.filter(({ parent }) => parent === pid).map((child) => child.pid),
    words: (pid) => row(pid)?.words ?? [],
    isFork: (pid) => row(pid)?.words.join() === row(row(pid)?.parent)?.words.join(),
    waitsForInput: () => false,
    descriptor,
    appends: (pid, fd) => ((descriptor(pid, fd)?.flags ?? 0) & constants.O_APPEND) > 0,
    readsFrom: (pid, name) =>
      opened(pid).find((each) => each.name === name && each.canRead)?.fd ??
      (opened(pid).length > 0 ? "no" : "hidden"),
  };
}

export function processTable(): ProcessTable {
  return process.platform === "linux" ? linuxTable() : macTable();
}
