// Follows the pipe on warden's stdout to its last reader, to learn whether the output is for reading or is data.
import { fstatSync } from "node:fs";
import { pipeRoleOf, teeFiles } from "../model/shell/pipe-readers.js";
import { blockFor } from "../os/files.js";
import { type Descriptor, type ProcessTable, processTable } from "../os/process-table.js";

export interface Reader {
  /** `pending` is a shell or wrapper that may yet start the real reader. */
  kind: "reading" | "data" | "unknown" | "pending";
  /** The commands of the pipeline after warden. Their arguments may hold secrets. */
  commands: string[][];
  /** A `tee` keeps it in a file too. */
  isCopied?: boolean;
  /** Where the last of them writes. */
  file?: { path: string; appends: boolean };
}

const LOOK_AGAIN_MS = 20;
/** A shell starts a pipeline's commands in a row, so the reader is among the writer's nearest siblings. */
const NEAREST = 8;
const LONGEST_PIPELINE = 32;
/** Of several readers, the one whose kind comes first here decides. */
const PRECEDENCE: Reader["kind"][] = ["data", "pending", "unknown", "reading"];

const readerOfKind = (kind: Reader["kind"]): Reader => ({ kind, commands: [] });
const deciding = (readers: readonly Reader[]): Reader | undefined =>
  PRECEDENCE.flatMap((kind) => readers.filter((reader) => reader.kind === kind))[0];

/** Blocks for up to `patienceMs`, and only while nothing reads the pipe anyway. */
export function findReader(patienceMs: number): Reader {
  const isSocket = fstatSync(1).isSocket();
  // Node and its like capture through sockets, and looking is slow here.
  if (isSocket && process.platform !== "linux") return readerOfKind("reading");
  const deadline = process.uptime() + patienceMs / 1000;
  for (;;) {
    const table = processTable();
    const reader = new Pipeline(table).follow(table.self, 1);
    if (reader.kind !== "pending")
      return isSocket && reader.kind !== "data" ? readerOfKind("reading") : reader;
    if (process.uptime() >= deadline) return readerOfKind("unknown");
    blockFor(LOOK_AGAIN_MS);
  }
}

class Pipeline {
  readonly #errors: Descriptor | undefined;
  /** The stdout of the shell that made the pipeline. */
  #shellsOutput: string | undefined;
  #stepsLeft = LONGEST_PIPELINE;

  constructor(private readonly table: ProcessTable) {
    this.#errors = table.descriptor(table.self, 2);
  }

  /** Who gets what this process writes to this descriptor. */
  follow(pid: number, fd: number): Reader {
    const output = this.table.descriptor(pid, fd);
    if (!output || this.#stepsLeft === 0) return readerOfKind("unknown");
    this.#stepsLeft--;
    if (output.kind === "device" || output.name === this.#errors?.name)
      return readerOfKind("reading");
    const isInherited = output.name === this.#shellsOutput;
    if (output.kind === "file") {
      // Some callers capture through a file, and nothing tells that from a script's `> dump`.
      if (isInherited) return readerOfKind("unknown");
      const file = { path: output.name, appends: this.table.appends(pid, fd) };
      return { ...readerOfKind("data"), file };
    }
    const found = this.#search(pid, output.peer);
    if (found) return isInherited && found.kind !== "data" ? readerOfKind(found.kind) : found;
    const isCaptured = output.kind === "socket" || this.#isPairedWithErrors(output);
    return readerOfKind(isCaptured ? "reading" : "unknown");
  }

  /** A harness outside a sandbox cannot be seen, but it makes its pipes for stdout and stderr in a row. */
  #isPairedWithErrors({ name }: Descriptor): boolean {
    return `pipe:[${parseInt(name.slice("pipe:[".length)) + 1}]` === this.#errors?.name;
  }

  /** Looks only at the writer's relatives, so the cost does not grow with the machine's processes. */
  #search(writer: number, pipe: string): Reader | undefined {
    const { table } = this;
    const among = (pids: readonly number[]): Reader | undefined => {
      for (const pid of pids) {
        const fd = table.readsFrom(pid, pipe);
        if (typeof fd === "number") return this.#judgeHolder(pid, fd, pipe);
      }
      return undefined;
    };
    const earlier: number[] = [];
    let pid = writer;
    for (let parent = table.parent(pid); parent; parent = table.parent(pid)) {
      const siblings = table.children(parent);
      const at = siblings.indexOf(pid);
      const parentsOutput = table.descriptor(parent, 1);
      if (writer === table.self) this.#shellsOutput = parentsOutput?.name;
      const later = among(siblings.slice(at + 1, at + 1 + NEAREST));
      if (later) return later;
      const fd = table.readsFrom(parent, pipe);
      // An ancestor that holds the pipe captures it, unless it was given it as a file: `psql -f <(warden ...)`.
      if (typeof fd === "number")
        return table.words(parent).some((word) => word.endsWith(`/fd/${fd}`))
          ? this.#judgeReader(parent, fd)
          : readerOfKind("reading");
      earlier.push(...siblings.slice(Math.max(0, at - NEAREST), at));
      // A parent that does not write to the pipe has made it, so its next child reads it.
      if (parentsOutput?.peer !== pipe) {
        const next = siblings[at + 1];
        const isSudo = next && /(^|\/)(sudo|doas)$/.test(table.words(next)[0] ?? "");
        if (isSudo && table.readsFrom(next, pipe) === "hidden") return this.#judgeHidden(next);
        if (pid !== writer) break;
      }
      pid = parent;
    }
    // `> >(gzip)` starts the reader first.
    return among(earlier) ?? among(table.children(writer).slice(0, NEAREST));
  }

  /** A shell or wrapper shares the pipe with what it has started. */
  #judgeHolder(pid: number, fd: number, pipe: string): Reader {
    const role = pipeRoleOf(this.table.words(pid));
    if (role === "filter") return this.#judgeReader(pid, fd);
    const inner = this.table.children(pid).flatMap((child) => {
      const held = this.table.readsFrom(child, pipe);
      if (held === "hidden") return this.#judgeHidden(child);
      return held === "no" ? [] : this.#judgeHolder(child, held, pipe);
    });
    const isShell = role === "shell" || this.table.isFork(pid);
    if (role === "program" && !isShell) return this.#judgeReader(pid, fd);
    // A shell that reads by itself, as in `while read`, may do anything with the text.
    const readsByItself = isShell && this.table.waitsForInput(pid);
    return deciding(inner) ?? readerOfKind(readsByItself ? "unknown" : "pending");
  }

  #judgeReader(pid: number, fd: number): Reader {
    const words = this.table.words(pid);
    const copies = teeFiles(words);
    const branches = copies.flatMap((file) => /\/fd\/(\d+)$/.exec(file)?.[1] ?? []);
    const shown = this.follow(pid, 1);
    const next =
      deciding([shown, ...branches.map((branch) => this.follow(pid, Number(branch)))]) ?? shown;
    const copiesToFile = copies.length > branches.length;
    const onlyCopies = copiesToFile && this.table.descriptor(pid, 1)?.name === "/dev/null";
    const command =
      fd === 0 ? words : words.map((word) => word.replace(`/dev/fd/${fd}`, "/dev/stdin"));
    return {
      ...next,
      file: onlyCopies ? { path: "/dev/null", appends: false } : next.file,
      isCopied: copiesToFile || next.isCopied,
      kind: pipeRoleOf(words) === "filter" && !onlyCopies ? next.kind : "data",
      commands: [command, ...next.commands],
    };
  }

  /** Of a reader that runs as another user, only its words can be seen. */
  #judgeHidden(pid: number): Reader {
    const words = this.table.words(pid);
    const isData =
      words[0] !== "" && (pipeRoleOf(words) === "program" || teeFiles(words).length > 0);
    return isData ? { kind: "data", commands: [words] } : readerOfKind("unknown");
  }
}
