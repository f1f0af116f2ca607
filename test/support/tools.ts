import { accessSync, constants } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { execaSync } from "execa";

const TOOLS = resolve(import.meta.dirname, "../../.tools");

export function onPath(program: string, folders = (process.env.PATH ?? "").split(delimiter)) {
  return folders
    .map((folder) => join(folder, program))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** The first of `programs` on PATH, else the last of them from conda-forge, installed in an ignored folder. */
export function findOrInstall(programs: string[], condaPackage: string) {
  const found = programs.map((program) => onPath(program)).find(Boolean);
  return found ?? install(programs.at(-1) ?? "", condaPackage);
}

/** A program of that very package, whatever is on PATH. */
export function install(program: string, condaPackage: string, ...companions: string[]) {
  const prefix = join(TOOLS, condaPackage.replace("=", "-"));
  const installed = () => onPath(program, [join(prefix, "bin")]);
  const installer = ["micromamba", "mamba", "conda"].map((name) => onPath(name)).find(Boolean);
  if (!installed() && installer) {
    console.error(`Installing ${condaPackage} from conda-forge into ${prefix}`);
    const args = [
      "create",
      "-y",
      "-q",
      "-p",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
      condaPackage,
      ...companions,
    ];
    execaSync(installer, args, { stdout: "ignore", stderr: "inherit", reject: false });
  }
  return installed();
}

export const findServerProgram = () => findOrInstall(["bao", "vault"], "vault=1.21.4");
export const findPostgres = () => findOrInstall(["initdb"], "postgresql=18");
export const findAwsCli = () => install("aws", "awscli=2");
