import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Option } from "commander";
import { editLines, readDotenvFile } from "../../../catalog/dotenv/file.js";
import { editsToRestore } from "../../../catalog/dotenv/restore.js";
import { formatInProject } from "../../../credentials/places.js";
import { decodeText } from "../../../model/decode.js";
import { usageError } from "../../../model/errors.js";
import { count } from "../../../text/text.js";
import { makeFolder, writeAtomically } from "../../../os/files.js";
import { askGit } from "../../../os/git.js";
import { recordStaging } from "../../../os/leftovers.js";
import { realPath } from "../../../os/paths.js";
import { applySplices } from "../../../yaml/apply-splices.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { readPassphrase } from "../../input/passphrase.js";
import { listOf } from "../../input/catalog-flags.js";

interface Options {
  dotenv?: true;
  out?: string;
  to?: string[];
  force?: boolean;
  withoutLocal?: boolean;
}

export function define(command: Command, cli: Cli): void {
  command
    .usage("[lanes...] --dotenv | --out FILE [--to RECIPIENT...]")
    .argument("[lanes...]", "default: all; a lane brings those that it extends")
    .addOption(
      new Option("--dotenv", "put the values back into the dotenv files").conflicts([
        "out",
        "to",
        "force",
        "withoutLocal",
      ]),
    )
    .option("--out <file>", "seal the lanes with age, for `warden import` or `age -d`")
    .option("--to <recipients...>", "seal for these age public keys, and not with a passphrase")
    .option("--without-local", "seal no value from .env.local or .env.MODE.local")
    .option("--force", "replace that file")
    .remark("For people: an agent gets exit 7. A passphrase comes from a prompt, or from stdin.")
    .examples("warden export --out backup.age", "warden export --dotenv")
    .action(async (lanes: string[], { dotenv, out, ...options }: Options) => {
      await cli.ask("permitExport", { lanes });
      if (dotenv) return restoreFiles(cli, lanes);
      if (out === undefined)
        throw usageError("export needs --dotenv or --out", "see `warden export --help`");
      return writeSealed(cli, lanes, resolve(cli.cwd(), out), options);
    });
}

async function writeSealed(
  cli: Cli,
  asked: string[],
  file: string,
  { to, force = false, withoutLocal }: Options,
): Promise<void> {
  const recipients = listOf(to);
  if (!force && existsSync(file))
    throw usageError(`${file} already exists`, "choose another path, or replace it with --force");
  if (!existsSync(dirname(file)))
    throw usageError(`the folder ${dirname(file)} does not exist`, "create it first");
  const key = recipients ? { recipients } : { passphrase: await readPassphrase(cli, true) };
  const { sealed, lanes, personal } = await cli.ask("exportSealed", {
    lanes: asked,
    key,
    withoutLocal,
  });
  writeAtomically(realPath(file), sealed, { overwrite: force });
  if (cli.json) cli.io.json({ file, lanes });
  else cli.io.note(`sealed ${count(lanes.length, "lane")} in ${file}: ${lanes.join(", ")}`);
  if (personal.length > 0)
    cli.io.note(
      `warning: it holds your own values from .local files: ${personal.join(", ")}`,
      "before you share it, export again with --without-local --force",
    );
}

async function restoreFiles(cli: Cli, lanes: string[]): Promise<void> {
  const { io } = cli;
  // Every file is read first, so that one which cannot be leaves all as they are.
  const files = (await cli.ask("exportDotenv", { lanes })).map(({ file, values }) => {
    const bytes = existsSync(file) ? readDotenvFile(file) : undefined;
    const text = bytes ? decodeText(bytes, file, "usage") : "";
    // A catalog arrives with a cloned repository, and could name a shell's start-up file.
    if (
      formatInProject(basename(realPath(file))) !== "dotenv" &&
      !text.includes(" is in warden (lane ")
    ) {
      const hint =
        "write that lane with `warden access LANE --out FILE --format dotenv`, and name the others here";
      throw usageError(
        `${realPath(file)} is not named like a dotenv file, and no import took lines from it`,
        hint,
      );
    }
    return {
      file,
      bytes,
      values,
      edits: editsToRestore(cli.nameOf(file), text, values, (message) => io.note(message)),
    };
  });
  recordStaging(
    cli.folders,
    files.map(({ file }) => file),
  );
  for (const { file, bytes, values, edits } of files) {
    makeFolder(dirname(file), 0o777);
    if (bytes) editLines(file, bytes, edits);
    else writeAtomically(realPath(file), applySplices("", edits));
    const name = cli.nameOf(file);
    io.note(`${name} holds ${values.map((value) => value.name).join(", ")} again`);
    if ((await askGit(["check-ignore", "-q"], file, cli.env))?.exitCode === 1)
      io.note(`warning: git does not ignore ${name}, so its values could be committed`);
  }
  io.note("the store and the catalog are as they were");
  if (cli.json)
    io.json(files.map(({ file, values }) => ({ file, variables: values.map(({ name }) => name) })));
}
