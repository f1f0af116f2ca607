// Tools that would lose a value when its line leaves a dotenv file, and what to change for each.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser/lib/esm/main.js";
import { isInside, upward } from "../../os/paths.js";
import { manifestIn } from "./find.js";

export interface ToolFile {
  folder: string;
  text: string;
}

export interface ReaderKind {
  tool: string;
  /** The names of its files. */
  files: RegExp;
  /** Matches where the tool reads dotenv files. If the match names none, `usual` says which. */
  reads: RegExp;
  usual?: "its .env" | "its folder's" | "those below";
  /** Its paths count from the working directory, which may be any folder above. */
  runsAnywhere?: true;
  /** Whether the tool still gets the variable once its line is gone from the file in `folder`. */
  keeps?: (toolFile: ToolFile, name: string, folder: string) => boolean;
  fix: (names: string[], options: { env: string; folder: string }) => string;
}

const COMPOSE = /^(?:docker-)?compose(?:[.-][\w.-]+)?\.ya?ml$/;
const SCRIPTS = /^(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|package\.json|\.envrc|.+\.(?:mk|sh|bash))$/;

export const READERS: readonly ReaderKind[] = [
  {
    tool: "Turborepo's strict mode",
    files: /^turbo\.jsonc?$/,
    reads: /"tasks"\s*:/g,
    usual: "its folder's",
    keeps: turboPasses,
    fix: (names) => `add to "globalEnv": ${names.map((name) => `"${name}"`).join(", ")}`,
  },
  {
    tool: "a workspace's script",
    files: /^package\.json$/,
    reads:
      /": *"(?:[^"\n]*[ &;])?(?:(?:turbo|nx|lerna) |(?:p?npm|yarn|bun) [^"\n&;]*?(?<= )(?:-[rFw]|--recursive|--filter|-{0,2}workspaces?)\b)/g,
    usual: "those below",
    keeps: (_, __, folder) => {
      const manifest = manifestIn(folder);
      return !manifest.includes('"scripts"') || manifest.includes("warden run");
    },
    fix: (_, { folder }) => `start the scripts of ${folder}/package.json with \`warden run --\``,
  },
  {
    tool: "make's include",
    files: /^(?:(?:GNU)?[Mm]akefile|.+\.mk)$/,
    reads: /^ *[-s]?include .*/gm,
    fix: (_, { env }) => `start it as \`warden run${env} -- make\``,
  },
  {
    tool: "Compose's env_file or volume",
    files: COMPOSE,
    reads:
      /\benv_file:.*(?:\r?\n\s*(?:-|required:|path:|format:|#).*)*|^ *- ["']?\.\/?(?:\.env[\w.-]*)?(?=:)/gm,
    usual: "its .env",
    keeps: ({ text }, name) =>
      new RegExp(String.raw`(?:^\s*-? *|[[,] *)["']?${name}["']?(?:[=:,\]]| *$)`, "m").test(text),
    fix: (names, { env }) =>
      `add \`environment: [${names.join(", ")}]\`, and use \`warden run${env} -- docker compose\``,
  },
  {
    tool: "Compose's ${NAME}",
    files: COMPOSE,
    reads: /\$\{?[A-Za-z_]/g,
    usual: "its .env",
    keeps: ({ text }, name) => !new RegExp(String.raw`(?<!\$)\$\{?${name}\b`).test(text),
    fix: () => "start it as `warden run -- docker compose`",
  },
  {
    tool: "direnv",
    files: /^\.envrc$/,
    reads: /(?<=^|[\s;])(?:dotenv(?:_if_exists)?\b|(?:source\w*|\.) +\S*\.env\b).*/gm,
    usual: "its .env",
    keeps: ({ text }) => /^[^#\n]*\bwarden env\b/m.test(text),
    fix: (_, { env }) => `add \`eval "$(warden env${env})"\` above it`,
  },
  {
    tool: "dotenv_values()",
    files: /\.py$/,
    reads: /\bdotenv_values\(.*/g,
    usual: "its .env",
    runsAnywhere: true,
    keeps: ({ text }) => /(?:\*\*|\| *|update\()os\.environ\b/.test(text),
    fix: () => "write `{**dotenv_values(...), **os.environ}`",
  },
  {
    tool: "dotenv's `parsed`",
    files: /\.[cm]?[jt]s$/,
    reads: /\bdotenv["')]*\.config\(.*\)[?!]?\.parsed\b|\bparsed\b.*= *dotenv\.config\(.*/g,
    usual: "its .env",
    runsAnywhere: true,
    fix: () => "read `process.env` instead",
  },
  {
    tool: "code that loads a file above its own",
    files: /\.(?:py|rb|go|[cm]?[jt]s)$/,
    reads: /["'](?:\.\.\/)+\.env[\w.]*["']/g,
    runsAnywhere: true,
    // `run` takes the nearest dotenv files.
    keeps: (toolFile, _, folder) =>
      !upward(toolFile.folder).some(
        (each) => isInside(folder, each) && existsSync(join(each, ".env")),
      ),
    fix: (_, { env }) => `start it with \`warden run${env} --\` from the folder of that file`,
  },
  {
    tool: "docker's --env-file",
    files: SCRIPTS,
    reads:
      /\b(?:docker|podman) (?:container )?(?:run|create|exec)\b(?:.*\\\r?\n)*?.*?--env-file[ =]\S+/g,
    runsAnywhere: true,
    keeps: ({ text }, name) => new RegExp(String.raw`(?:-e|--env)[ =]${name}\b`).test(text),
    fix: (names, { env }) =>
      `add \`-e ${names.join(" -e ")}\`, and start it with \`warden run${env} --\``,
  },
  {
    tool: "a shell's $(cat)",
    files: SCRIPTS,
    reads: /\b(?:export|env) +\$+\((?:cat|xargs) [^)\n]*/g,
    runsAnywhere: true,
    fix: (_, { env }) =>
      `write \`set -a; . FILE; set +a\`, and start it with \`warden run${env} --\``,
  },
];

type JsonObject = Partial<Record<string, unknown>>;

function turboPasses({ folder, text }: ToolFile, name: string): boolean {
  const turbo = (parseJsonc(text) ?? {}) as JsonObject;
  // A package's own turbo.json has `extends`, and only adds to the root's.
  if ("extends" in turbo) return true;
  if (turbo.envMode === "loose" || /--env-mode[ =]loose/.test(manifestIn(folder))) return true;
  const lists = (...all: unknown[]): boolean => {
    const patterns = all.flat().filter((each) => typeof each === "string");
    const matching = patterns.filter((each) =>
      new RegExp(`^!?${each.replace(/[^\w*]/g, "").replace(/\*+/g, ".*")}$`).test(name),
    );
    return matching.length > 0 && !matching.some((each) => each.startsWith("!"));
  };
  const tasks = Object.values(turbo.tasks ?? {}) as (JsonObject | null)[];
  return (
    lists(turbo.globalEnv, turbo.globalPassThroughEnv) ||
    tasks.every((task) => lists(task?.env, task?.passThroughEnv))
  );
}
