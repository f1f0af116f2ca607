// `warden hook output`, which only the script in harness/hook/masked-shell.ts starts.
import { writeSync } from "node:fs";
import { DONE_FD } from "../harness/hook/masked-shell.js";
import { maskStream } from "../harness/hook/stream.js";
import { attempt } from "../os/attempt.js";
import { whenReady } from "../os/files.js";
import { homeFolder } from "../os/folders.js";
import type { Cli } from "./cli.js";

export async function maskOutput(cli: Cli): Promise<void> {
  // It must outlive the command, even one that runs `pkill node`, and ends with its input.
  process.title = "warden";
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => undefined);
  const cwd = attempt(() => cli.cwd()) ?? homeFolder(cli.env);
  await maskStream(cli, cwd, {
    input: process.stdin,
    write(bytes) {
      for (let at = 0; at < bytes.length;) at += whenReady(() => writeSync(1, bytes, at));
    },
    onCommandEnd: () => void attempt(() => writeSync(Number(cli.env[DONE_FD]), "\n")),
  });
}
