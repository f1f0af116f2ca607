// What the hooks do with no session: after a tool, behind a command's shell, and before a prompt.
import { generateKeyPairSync, hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { maskedShell } from "../../../src/harness/hook/masked-shell.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";

const MASKED = "[warden:masked API_KEY]";
const CURSOR = { cursor_version: "3.0.0" };

function setUp(lanes: object[] = []) {
  const box = createSandbox(lanes.length > 0 ? { lanes } : undefined);
  const secret = madeUp();
  box.write(".env", `API_KEY=${secret}\nPOSTGRES_PASSWORD=postgres\n`);
  const send = async (input: string, harness = "claude") =>
    JSON.parse((await box.person(["hook", harness], { input })).stdout || "null");
  const ask = (event: object, harness?: string) =>
    send(JSON.stringify({ cwd: box.project, ...event }), harness);
  const after = (tool_response: unknown) =>
    ask({ hook_event_name: "PostToolUse", tool_name: "Bash", tool_input: {}, tool_response });
  const prompt = (text: string) => ask({ hook_event_name: "UserPromptSubmit", prompt: text });
  /** Runs a command as Claude Code does, after the script that the hook left. */
  const bash = (command: string, { warden = WARDEN, first = "", ...options } = {}) => {
    const script = maskedShell([process.execPath, warden]);
    return box.run("bash", ["-c", `${first}\n${script}\n${script}\n${command}`], options);
  };
  return { ...box, secret, send, ask, after, prompt, bash };
}

describe("after a tool", () => {
  test("every text is masked, and the shape and an image stay", async () => {
    const { after, secret } = setUp();
    const image = { type: "image", data: Buffer.from(secret).toString("base64") };
    const result = (value: string) => ({ lines: [`é ${value}`, 7], isImage: false, image });
    const { hookSpecificOutput } = await after(result(secret));
    expect(hookSpecificOutput.updatedToolOutput).toEqual(result(MASKED));
    expect(await after({ stdout: `postgres is up; API_KEY=${MASKED}` })).toBeNull();
  });

  test("earlier versions are masked, and what an agent may print is not", async () => {
    const { after, put, agent } = setUp([
      { id: "db", path: "db", env: { DB_KEY: "value" } },
      { id: "maps", path: "maps", risk: "low", env: { MAPS_KEY: "value" } },
    ]);
    const values = [madeUp(), madeUp()];
    for (const value of values) await put("db", value);
    await put("maps", madeUp());
    const { hookSpecificOutput } = await after(values.join(" and "));
    expect(hookSpecificOutput.updatedToolOutput).toBe(
      "[warden:masked DB_KEY] and [warden:masked DB_KEY]",
    );
    for (const args of [["maps"], ["db", "--fingerprint"], ["db", "--wrap"]]) {
      const { stdout } = await agent(["access", ...args]);
      expect(stdout).not.toBe("");
      expect(await after({ stdout }), String(args)).toBeNull();
    }
  });

  test("a broken catalog is told of, and the rest is still masked", async () => {
    const { after, write, secret } = setUp();
    write("catalog.yaml", "lanes: [");
    const { systemMessage, hookSpecificOutput } = await after(secret);
    expect(systemMessage).toContain("the store's values are not masked");
    expect(hookSpecificOutput.updatedToolOutput).toBe(MASKED);
  });

  test("a failure withholds the output, or stops the agent", async () => {
    const { after, send, bash, home, secret } = setUp();
    mkdirSync(join(home, ".config/warden/allowed.jsonl"), { recursive: true });
    const { systemMessage, hookSpecificOutput } = await after({ type: "text", stdout: secret });
    expect(hookSpecificOutput.updatedToolOutput).toEqual({ type: "text", stdout: "" });
    expect(systemMessage).toContain("withheld");
    expect(await send('{"hook_event_name":"PostToolUse","tool_res')).toMatchObject({
      continue: false,
    });
    expect(await bash("cat .env; seq 100000; exit 3", { first: "exec 2>&1" })).toMatchObject({
      exitCode: 3,
      stdout: expect.stringMatching(/^warden: this output is withheld.*\n$/),
    });
  });
});

describe("behind a command's shell", () => {
  test("the streams stay apart, and the status and other bytes as they are", async () => {
    const { bash } = setUp();
    const command = String.raw`head -1 .env >&2; printf 'a\0\377'; exit 7`;
    expect(await bash(command, { encoding: "latin1" })).toMatchObject({
      exitCode: 7,
      stdout: "a\0\xff",
      stderr: `API_KEY=${MASKED}\n`,
    });
  });

  test("a value is masked when it is new, written slowly, or printed after the end", async () => {
    const { bash, write, secret } = setUp();
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    write("key.txt", privateKey.export({ type: "pkcs8", format: "pem" }));
    write("new.txt", madeUp());
    const { stdout } = await bash(
      `printf 'a ${secret.slice(0, 9)}'; sleep 0.7; echo '${secret.slice(9)}'
      head -5 key.txt; sleep 0.5; tail -n +6 key.txt
      echo "NEW_KEY=$(cat new.txt)" > .env.local; cat new.txt; echo
      (sleep 0.3; echo late ${secret}) &`,
      { first: "exec 2>&1" },
    );
    expect(stdout.replace(/(\[warden:masked private key\]\n?)+/, "KEY\n").split("\n")).toEqual([
      `a ${MASKED}`,
      "-----BEGIN PRIVATE KEY-----",
      "KEY",
      "-----END PRIVATE KEY-----",
      "[warden:masked NEW_KEY]",
      `late ${MASKED}`,
      "",
    ]);
  });

  test("the shell ends with its command, with all of its output written", async () => {
    const { bash, read, run } = setUp();
    await bash("sleep 30 & echo $! > pid; seq 200000", {
      first: "exec > out 2>&1",
      timeout: 20_000,
    });
    expect(read("out").endsWith("\n200000\n")).toBe(true);
    expect((await run("kill", [read("pid").trim()])).exitCode).toBe(0);
  });

  test("a masker that is killed as it starts gets a second try", async () => {
    const { run, write, path } = setUp();
    write(
      "once.cjs",
      `const fs = require("fs");
      if (fs.existsSync("tried")) require(${JSON.stringify(WARDEN)});
      else fs.writeFileSync("tried", ""), process.kill(process.pid, "SIGKILL");`,
    );
    const script = maskedShell([process.execPath, path("once.cjs")]);
    const { stdout } = await run("bash", ["-c", `exec 2>&1; ${script}; head -1 .env`]);
    expect(stdout).toBe(`API_KEY=${MASKED}\n`);
  });

  test("once warden is gone, commands run and say so", async () => {
    const { bash, path } = setUp();
    const { stdout, stderr } = await bash("echo ran", { warden: path("gone.js") });
    expect(stdout).toBe("ran\n");
    expect(stderr).toContain("this output is not masked");
  });

  test("a resume leaves one script beside the user's, and names a file that is not read", async () => {
    const { person, project, path, read, write } = setUp();
    write("env.sh", "export A=1");
    write(".env.big", "#".repeat(2 ** 21));
    const input = JSON.stringify({ hook_event_name: "SessionStart", cwd: project });
    const start = () =>
      person(["hook", "claude"], { input, env: { CLAUDE_ENV_FILE: path("env.sh") } });
    await start();
    expect((await start()).stdout).toContain(".env.big are not masked");
    expect(read("env.sh")).toMatch(/^export A=1\nif .*\n$/);
  });
});

describe("before a prompt", () => {
  test("a secret or its file is stopped, and not repeated", async () => {
    const { prompt, write, secret, person } = setUp();
    write("my notes.md", `it is ${secret}`);
    for (const text of [`Try\n${secret}`, "See (@.env#L1-2).", 'See @"my notes.md"']) {
      const { decision, reason } = await prompt(text);
      expect(decision, text).toBe("block");
      expect(reason).toContain("warden allow");
      expect(reason.includes(secret)).toBe(false);
    }
    await person(["allow", ".env"]);
    expect(await prompt(`${secret} is in @.env`)).toBeNull();
  });

  test("ordinary words, code and mentions pass", async () => {
    const { prompt, write } = setUp();
    write("compose.yaml", "environment:\n  POSTGRES_PASSWORD: postgres\n");
    const text = `Why does .env fail? See @compose.yaml, @types/node and @. Mail me@.env
      POSTGRES_PASSWORD=postgres, postgres://postgres:postgres@localhost/app
      const token = await getToken(password); // since 3f786850e387550fdab836ed7e6dc881de23001b
      const JWT = /^eyJ[\\w-]+\\.eyJ[\\w-]+\\.[\\w-]+$/;
      https://example.com/shop/pull/7/files#diff-${hash("sha256", "a file")}R12
      API_KEY=your-key-here, password: "changeme", id 481958cc-8070-49c3-b3aa-b69d3278c02f`;
    expect(await prompt(text)).toBeNull();
  });
});

describe("Cursor", () => {
  test("an MCP result is replaced, and any other exposure is told and logged", async () => {
    const { ask, secret, person } = setUp();
    const after = (tool_name: string, text: string) => {
      const tool_output = JSON.stringify({ content: [{ type: "text", text }] });
      return ask({ ...CURSOR, hook_event_name: "postToolUse", tool_name, tool_output }, "cursor");
    };
    expect((await after("MCP:page", secret)).updated_mcp_tool_output).toEqual({
      content: [{ type: "text", text: MASKED }],
    });
    expect(await after("Shell", "fine")).toEqual({});
    expect(await after("Shell", secret)).toEqual({
      additional_context: expect.stringContaining("could not be hidden: API_KEY."),
    });
    const { stdout } = await person(["audit", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject([{ event: "unsafe-print", caller: "cursor" }]);
  });

  test("an attachment and a read are stopped for a known value", async () => {
    const { ask, secret, path } = setUp();
    const attachments = [{ type: "file", file_path: path(".env") }];
    const prompt = { ...CURSOR, hook_event_name: "beforeSubmitPrompt", prompt: "Explain" };
    expect(await ask(prompt, "cursor")).toEqual({});
    expect(await ask({ ...prompt, attachments }, "cursor")).toMatchObject({ continue: false });
    const read = { ...CURSOR, hook_event_name: "beforeReadFile", file_path: path("notes.md") };
    expect(await ask({ ...read, content: "notes" }, "cursor")).toEqual({});
    expect(await ask({ ...read, content: secret }, "cursor")).toMatchObject({ permission: "deny" });
  });
});
