import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import type { Job } from "./measure.js";

const PEERS = [
  "varlock@1.20.0",
  "@varlock/hashicorp-vault-plugin@2.1.0",
  "@dotenvx/dotenvx@2.38.2",
];
export const PEER_FOLDER = resolve(".tools/peers");

export interface Project {
  cwd: string;
  env: Record<string, string>;
  /** A job that runs the installed warden here, as a person. */
  person(name: string, args: string[] | ((run: number) => string[]), extra?: Partial<Job>): Job;
  agent(name: string, args: string[] | ((run: number) => string[]), extra?: Partial<Job>): Job;
  /** Runs warden once as a person, to set things up. */
  run(args: string[], input?: string): string;
}

/** A throwaway folder with warden installed from its own tarball, as a user would have it. */
export class Workbench {
  readonly folder = mkdtempSync(join(tmpdir(), "warden-bench-"));
  readonly warden = join(this.folder, "node_modules/.bin/warden");
  readonly env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH ?? ""}`,
    HOME: this.folder,
    DO_NOT_TRACK: "1",
    VARLOCK_TELEMETRY_DISABLED: "1",
    DOTENVX_NO_ARMOR: "true",
  };
  /** The floor for anything that Node runs. */
  readonly emptyScript: Job = {
    name: "empty Node script",
    command: ["node", join(this.folder, "empty.cjs")],
    env: this.env,
  };

  constructor() {
    const tarball = npm([
      "pack",
      "--silent",
      "--ignore-scripts",
      "--pack-destination",
      this.folder,
    ]).trim();
    npm(["install", "--prefix", this.folder, join(this.folder, tarball)]);
    writeFileSync(join(this.folder, "empty.cjs"), "");
  }

  /** The path of a peer's program, installed on first use outside the project's dependencies. */
  peer(program: "varlock" | "dotenvx"): string {
    const file = join(PEER_FOLDER, "node_modules/.bin", program);
    if (!existsSync(file)) npm(["install", "--prefix", PEER_FOLDER, ...PEERS]);
    return file;
  }

  /** A project with a home folder of its own, on the local store unless `catalog` says otherwise. */
  project(catalog: object, extraEnv: Record<string, string> = {}): Project {
    const home = mkdtempSync(join(this.folder, "home-"));
    const cwd = join(home, "project");
    mkdirSync(cwd);
    writeFileSync(join(cwd, "catalog.yaml"), stringify({ version: 1, store: "local", ...catalog }));
    const env = { ...this.env, HOME: home, ...extraEnv };
    const jobAs = (identity: Record<string, string>): Project["person"] => {
      return (name, args, extra = {}) => {
        const command = (run: number): string[] => [
          this.warden,
          ...(typeof args === "function" ? args(run) : args),
        ];
        return { name, command, cwd, ...extra, env: { ...env, ...identity, ...extra.env } };
      };
    };
    return {
      cwd,
      env,
      person: jobAs({}),
      agent: jobAs({ WARDEN_AGENT_ID: "bench" }),
      run: (args, input = "") =>
        execFileSync(this.warden, args, {
          cwd,
          env,
          input,
          encoding: "utf8",
          stdio: "pipe",
          maxBuffer: 2 ** 28,
        }),
    };
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function npm(args: string[]): string {
  return execFileSync("npm", [...args, "--no-audit", "--no-fund"], {
    encoding: "utf8",
    stdio: "pipe",
  });
}
