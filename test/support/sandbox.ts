import { randomBytes, randomInt } from "node:crypto";
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { inject, onTestFinished } from "vitest";
import { stringify } from "yaml";

export const WARDEN = resolve(import.meta.dirname, "../../bin/warden.js");

/** Every fourth character is a digit, so that it never reads as words. */
export const madeUp = (prefix = "demo") =>
  `${prefix}-${randomBytes(15)
    .toString("base64url")
    .replace(/(?<=^(?:.{4})*...)./g, () => String(randomInt(10)))}`;

/** For a test that looks at the cache, or damages it. */
export const OWN_CACHE = { XDG_CACHE_HOME: "" };

/** A project folder and a home folder of its own, with an environment built from nothing. */
export function createSandbox(catalog?: object, extraEnv: Record<string, string> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "warden-test-")));
  // Only this form lists a folder anew when it tries again, which a process that is still ending makes necessary.
  onTestFinished(() => rm(root, { recursive: true, force: true, maxRetries: 5 }));
  const [home, project, temp] = ["home", "project", "tmp"].map((name) => join(root, name));
  for (const folder of [home, project, temp]) mkdirSync(folder);
  const PATH = `${dirname(process.execPath)}:${process.env.PATH}`;
  const env = {
    PATH,
    HOME: home,
    TMPDIR: temp,
    USER: "tester",
    LANG: "C.UTF-8",
    XDG_CACHE_HOME: inject("sharedCache"),
    ...extraEnv,
  };

  /** Takes execa's options. Resolves whatever the exit status. */
  const run = (program: string, args: string[], options = {}) =>
    execa(program, args, {
      cwd: project,
      reject: false,
      stripFinalNewline: false,
      ...("stdin" in options ? {} : { input: "" }),
      ...options,
      extendEnv: false,
      env: { ...env, ...options.env },
    });
  const person = (args: string[], options = {}) =>
    run(process.execPath, [WARDEN, ...args], options);
  const agent = (args: string[], options = {}) =>
    person(args, { ...options, env: { WARDEN_AGENT_ID: "test-agent", ...options.env } });
  const path = (name: string) => resolve(project, name);
  const read = (name: string) => readFileSync(path(name), "utf8");
  const write = (name: string, content: string | Buffer) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  };
  const setCatalog = (content: object) =>
    write("catalog.yaml", stringify({ version: 1, store: "local", ...content }));
  /** Stores a value as a person. */
  const put = async (lane: string, value: string, ...flags: string[]) => {
    const result = await person(["put", lane, "--raw", "--message", "set up by a test", ...flags], {
      input: value,
    });
    if (result.exitCode !== 0) throw new Error(`put failed: ${result.stderr}`);
  };

  /** Puts a program on the PATH of later calls, by default warden itself. */
  const install = (name = "warden", program = WARDEN) => {
    mkdirSync(join(root, "installed"), { recursive: true });
    symlinkSync(program, join(root, "installed", name));
    env.PATH = `${join(root, "installed")}:${PATH}`;
  };

  if (catalog) setCatalog(catalog);
  return {
    root,
    home,
    project,
    temp,
    env,
    run,
    person,
    agent,
    path,
    read,
    write,
    setCatalog,
    put,
    install,
  };
}
