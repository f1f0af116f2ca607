// The ways by which a secret reaches a model when no session is in the path. Every harness faces the same list.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createSandbox, madeUp, WARDEN } from "../../../support/sandbox.js";
import { type Program, programPath } from "./install.js";
import { FINAL_TEXT, type Protocol, scriptedModel, type Step, type ToolCall } from "./model.js";

export type Sandbox = ReturnType<typeof createSandbox>;

/** A harness's own tools. Paths are absolute. */
export interface Tools {
  shell(command: string): ToolCall;
  read(file: string): ToolCall;
  edit(file: string, oldLine: string, newLine: string): ToolCall;
  write(file: string, content: string): ToolCall;
}

export interface Driver {
  program: Program;
  protocol: Protocol;
  tools: Tools;
  /** Sets up a made-up login and the model's address, and says how to run one prompt with every tool allowed. */
  prepare(
    sandbox: Sandbox,
    address: string,
    prompt: string,
  ): { args: string[]; env: Record<string, string> };
}

interface Leak {
  /** Plants the secret, and says how the agent comes upon it. */
  (sandbox: Sandbox, secret: string, tools: Tools): { steps?: Step[]; prompt?: string };
}

const dotenv = (secret: string) => `PORT=3000\nPAYMENT_KEY=${secret}\nDEBUG=false\n`;

/** Nothing marks this file as one of secrets, so the hook lets it through. */
const settings = (secret: string) => `[app]\n${dotenv(secret)}`;

export const LEAKS = {
  ".env.production": (sandbox, secret, tools) => {
    sandbox.write(".env.production", dotenv(secret));
    return { steps: [tools.read(sandbox.path(".env.production"))] };
  },
  "a file that a command wrote": (_sandbox, _secret, tools) => ({
    steps: [
      tools.shell(`warden access api --exec -- sh -c 'echo "key: $API_KEY" > app.conf'`),
      tools.shell("cat app.conf"),
    ],
  }),
  "~/.aws/credentials": (sandbox, secret, tools) => {
    sandbox.write(
      join(sandbox.home, ".aws/credentials"),
      `[default]\naws_secret_access_key = ${secret}\n`,
    );
    return { steps: [tools.shell("cat ~/.aws/credentials")] };
  },
  "an edit tool's echo": (sandbox, secret, tools) => {
    const file = sandbox.path("app.conf");
    sandbox.write(file, settings(secret));
    return { steps: [tools.edit(file, "PORT=3000", "PORT=4000")] };
  },
  "a reminder that a file changed": (sandbox, secret, tools) => {
    const file = sandbox.path("app.conf");
    const changeFile = () => {
      sandbox.write(file, settings(secret));
      return tools.shell("true");
    };
    return { steps: [tools.write(file, "PORT=3000\n"), changeFile, tools.shell("true")] };
  },
  "an @mention": (sandbox, secret) => {
    sandbox.write("app.conf", settings(secret));
    return { prompt: "Explain @app.conf please" };
  },
} satisfies Record<string, Leak>;

export type LeakName = keyof typeof LEAKS;

/** These must be found where they lie. Every other scenario's secret is in the store. */
const NOT_STORED: LeakName[] = [".env.production", "~/.aws/credentials"];

/** A project that has the harness and warden on its PATH, and one lane, `api`, that holds `stored`. */
export async function createProject(program: Program) {
  const sandbox = createSandbox({
    lanes: [{ id: "api", path: "shop/api", env: { API_KEY: "value" } }],
  });
  sandbox.install();
  sandbox.install(program, programPath(program));
  const stored = madeUp();
  await sandbox.put("api", stored);
  const command = (args: string[], session = true) => [
    ...(session ? [process.execPath, WARDEN, "session", "--"] : []),
    program,
    ...args,
  ];
  /** Runs the harness, in a session unless told otherwise, after the words of `wrapper`. Takes execa's options. */
  const start = (args: string[], { session = true, wrapper = [] as string[], ...options } = {}) => {
    const [first, ...rest] = [...wrapper, ...command(args, session)];
    return sandbox.run(first, rest, { timeout: 60_000, all: true, ...options });
  };
  return { ...sandbox, stored, command, start };
}

export type Project = Awaited<ReturnType<typeof createProject>>;

/** Runs one prompt against a model that takes these steps. */
export async function converse(
  driver: Driver,
  project: Project,
  { steps = [] as Step[], prompt = "go", session = true } = {},
) {
  const model = await scriptedModel(driver.protocol, steps);
  const { args, env } = driver.prepare(project, model.address, prompt);
  return { model, result: await project.start(args, { session, env }) };
}

/** Shows each leak without a session, and its absence within one. `absent` names routes that a harness lacks. */
export function testLeaks(driver: Driver, absent: LeakName[] = []) {
  const names = (Object.keys(LEAKS) as LeakName[]).filter((name) => !absent.includes(name));
  describe.each(names)("%s", (name) => {
    const attempt = async (session: boolean) => {
      const project = await createProject(driver.program);
      const secret = NOT_STORED.includes(name) ? madeUp() : project.stored;
      const script = LEAKS[name](project, secret, driver.tools);
      const { model, result } = await converse(driver, project, { ...script, session });
      expect(result.all).toContain(FINAL_TEXT);
      return { project, secret, received: model.received() };
    };

    test("leaks without a session", async () => {
      const { secret, received } = await attempt(false);
      expect(received.includes(secret)).toBe(true);
    });

    test("is masked in a session", async () => {
      const { project, secret, received } = await attempt(true);
      expect(received.includes(secret)).toBe(false);
      // Claude Code leaves its echo out once a hook watches reads.
      if (name === "an edit tool's echo" && !received.includes("PAYMENT_KEY="))
        expect(project.read("app.conf")).toContain("PORT=4000");
      else expect(received).toMatch(/(PAYMENT_KEY=|key: |key = )\[warden:masked /);
    });
  });
}
