// Says that output was kept from a program, and writes the command that gives it the real data.
import { fstatSync } from "node:fs";
import { basename } from "node:path";
import type { Reader } from "../../child/reader.js";
import { kindOfSecretIn } from "../../detect/find.js";
import { soundsSecret } from "../../detect/names.js";
import { finderFor } from "../../mask/masker.js";
import type { Failure } from "../../model/errors.js";
import { type NamedSecret, Secret } from "../../model/secret.js";
import { shellWord } from "../../text/text.js";
import { processTable } from "../../os/process-table.js";
import type { Cli } from "../cli.js";

/** A `reader` with no commands means that stdout is a file, which now holds a marker. */
export function markerInData(
  cli: Cli,
  hidden: readonly NamedSecret[],
  { commands, file }: Reader,
): Failure {
  const finder = finderFor([...hidden, ...callersSecrets(cli)]);
  const holdsSecret = (text: string): boolean =>
    finder.find(Buffer.from(text)).length > 0 || kindOfSecretIn(text, true) !== undefined;
  // The shell has expanded these words, so any of them may be a value.
  const shown = (words: readonly string[], standIn: string): string =>
    words.length === 0 || [...words, words.join(" ")].some(holdsSecret)
      ? standIn
      : words.map(shellWord).join(" ");

  const pipeline = [
    shown(cli.childCommand, "COMMAND"),
    ...commands.map((words) => shown(words, "READER")),
  ];
  // `dd of=FILE` opens it by itself.
  const isRedirected =
    file && !commands.at(-1)?.some((word) => word.endsWith(`=${basename(file.path)}`));
  const output = isRedirected ? ` ${file.appends ? ">>" : ">"} ${shownPath(file.path)}` : "";
  const script = shellWord(pipeline.join(" | ") + output);
  const own = process.argv.slice(2, -cli.childCommand.length || 2).filter((word) => word !== "--");
  const table = processTable();
  const input = fstatSync(0).isFile() && table.descriptor(table.self, 0)?.name;
  const [reader = ""] = commands[0] ?? [];
  return {
    code: "finding",
    message: reader
      ? `the input of ${shown([basename(reader)], "the reader")} is incomplete: it was stopped before a secret`
      : "the file on stdout is not what the command wrote: a secret in it is masked",
    hint: `for the real data, ${reader ? "pipe" : "redirect"} inside the command:`,
    commands: [
      `warden ${shown(own, "run")} -- sh -c ${script}${input ? ` < ${shownPath(input)}` : ""}`,
    ],
  };

  function shownPath(path: string): string {
    const here = `${cli.cwd()}/`;
    // A shell keeps a here-document in a file with no name.
    if (path.endsWith(" (deleted)")) return "FILE";
    return shown([path.startsWith(here) ? path.slice(here.length) : path], "FILE");
  }
}

function callersSecrets({ env }: Cli): NamedSecret[] {
  return Object.entries(env).flatMap(([name, text]) =>
    text && soundsSecret(name) ? { name, secret: new Secret(text) } : [],
  );
}
