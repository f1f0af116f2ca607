import { readdirSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { version } from "../../../package.json";
import { auditFolder } from "../../../src/audit/log.js";
import { findFolders } from "../../../src/os/folders.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";

const claudeDenial = (reason) => ({
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: reason,
  },
});

const PROTOCOLS = {
  claude: {
    shell: (command) => ({
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command },
    }),
    read: (file_path) => ({
      hook_event_name: "PreToolUse",
      tool_name: "Read",
      tool_input: { file_path },
    }),
    denial: claudeDenial,
  },
  codex: {
    shell: (command) => ({
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command },
    }),
    denial: claudeDenial,
  },
  opencode: {
    shell: (command) => ({
      hook_event_name: "PreToolUse",
      tool_name: "bash",
      tool_input: { command },
    }),
    read: (filePath) => ({
      hook_event_name: "PreToolUse",
      tool_name: "read",
      tool_input: { filePath },
    }),
    denial: claudeDenial,
  },
  gemini: {
    shell: (command) => ({
      hook_event_name: "BeforeTool",
      tool_name: "run_shell_command",
      tool_input: { command },
    }),
    read: (file_path) => ({
      hook_event_name: "BeforeTool",
      tool_name: "read_file",
      tool_input: { file_path },
    }),
    denial: (reason) => ({ decision: "deny", reason }),
  },
  cursor: {
    shell: (command) => ({ hook_event_name: "beforeShellExecution", command, cwd: "" }),
    read: (file_path) => ({ hook_event_name: "beforeReadFile", file_path, content: "..." }),
    denial: (reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
    pass: "{}\n",
  },
  copilot: {
    shell: (command) => ({ toolName: "bash", toolArgs: JSON.stringify({ command }) }),
    read: (path) => ({ toolName: "view", toolArgs: { path } }),
    denial: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
  },
};

function project() {
  const sandbox = createSandbox({
    lanes: [{ id: "npm", path: "ci/npm", env: { NPM_TOKEN: "token" } }],
  });
  const folders = findFolders(sandbox.env);
  sandbox.write("app/creds.env", `NPM_TOKEN=${madeUp()}\n`);
  const hook = (name, event, options = {}) =>
    sandbox.person(["hook", name], { input: JSON.stringify(event), ...options });
  const log = () =>
    readdirSync(auditFolder(folders)).map((file) =>
      JSON.parse(readFileSync(join(auditFolder(folders), file), "utf8")),
    );
  return { ...sandbox, hook, log };
}

const SILENCE = { exitCode: 0, stdout: "", stderr: "" };
const NAMES_VARIABLE = expect.stringMatching(
  /^warden: refused: .*NPM_TOKEN[^]*warden import --remove/,
);
const NAMES_LANE = expect.stringMatching(/^warden: refused: [^]*warden access npm --exec/);

describe.each(Object.entries(PROTOCOLS))("%s", (name, { shell, read, denial, pass = "" }) => {
  const passed = { ...SILENCE, stdout: pass };
  test("denies in its own protocol, audits that, and passes without an allow", async () => {
    const { hook, log, path } = project();
    const denied = await hook(name, shell("bao kv get secret/ci/npm | grep token"));
    expect(denied.exitCode).toBe(0);
    expect(JSON.parse(denied.stdout)).toEqual(denial(NAMES_LANE));
    expect(await hook(name, shell("git status"))).toMatchObject(passed);
    const who = {
      v: 1,
      time: expect.any(String),
      hostname: hostname(),
      warden: version,
      caller: name,
      agent: true,
      catalog: path("catalog.yaml"),
    };
    const what = { event: "refusal", mode: "hook", outcome: "refused", rule: "store-read" };
    expect(log()).toEqual([{ ...who, ...what, lane: "npm", program: "bao" }]);
  });

  if (!read) return;
  test("guards the file-reading tool", async () => {
    const { hook, path } = project();
    expect(JSON.parse((await hook(name, read(path("app/creds.env")))).stdout)).toEqual(
      denial(NAMES_VARIABLE),
    );
    expect(await hook(name, read(path("catalog.yaml")))).toMatchObject(passed);
  });
});

test("Cursor gets its own protocol from Claude Code's hook too", async () => {
  const { hook } = project();
  const run = (command) =>
    hook("claude", { cursor_version: "3.0.0", tool_name: "Shell", tool_input: { command } });
  expect(JSON.parse((await run("git status")).stdout)).toEqual({});
  expect(JSON.parse((await run("bao kv get secret/ci/npm")).stdout)).toEqual(
    PROTOCOLS.cursor.denial(NAMES_LANE),
  );
});

test("paths and the catalog are found from the event's folder, not the hook's", async () => {
  const { hook, project: cwd, home } = project();
  const event = {
    cwd,
    tool_name: "run_shell_command",
    tool_input: { command: "cat creds.env", dir_path: "app" },
  };
  expect(JSON.parse((await hook("gemini", event, { cwd: home })).stdout).reason).toEqual(
    NAMES_VARIABLE,
  );
  const read = { workspace_roots: [cwd], ...PROTOCOLS.cursor.shell("bao kv get secret/ci/npm") };
  expect(JSON.parse((await hook("cursor", read, { cwd: home })).stdout).agent_message).toEqual(
    NAMES_LANE,
  );
});

test("the search tool is denied only when it would print a guarded line", async () => {
  const { hook } = project();
  const grep = (input) => hook("claude", { tool_name: "Grep", tool_input: input });
  expect((await grep({ pattern: "NPM_TOKEN", output_mode: "content" })).stdout).toContain("deny");
  expect(await grep({ pattern: "NPM_TOKEN" })).toMatchObject(SILENCE);
  expect(await grep({ pattern: "NPM_TOKEN", output_mode: "content", glob: "*.ts" })).toMatchObject(
    SILENCE,
  );
  expect(await grep({ pattern: "function main", output_mode: "content" })).toMatchObject(SILENCE);
});

test("a path that cannot be resolved does not hide the rest of the command", async () => {
  const command = "cat /dev/fd/0 catalog.yaml/x app/creds.env";
  expect((await project().hook("claude", PROTOCOLS.claude.shell(command))).stdout).toContain(
    "deny",
  );
});

test("other tools pass, whatever their input says", async () => {
  const patch = { tool_name: "apply_patch", tool_input: { command: "bao unwrap" } };
  expect(await project().hook("codex", patch)).toMatchObject(SILENCE);
});

test("a log that cannot be written does not change the answer", async () => {
  const { hook, path } = project();
  const env = { XDG_STATE_HOME: path("catalog.yaml") };
  const result = await hook("claude", PROTOCOLS.claude.shell("bao kv get secret/ci/npm"), { env });
  expect(JSON.parse(result.stdout)).toEqual(claudeDenial(NAMES_LANE));
  expect(result.exitCode).toBe(0);
});

test.each([
  ["gemini", { tool_name: "replace", tool_input: { file_path: "app/creds.env", new_string: "a" } }],
  ["gemini", { tool_name: "read_many_files", tool_input: { include: ["app"] } }],
  [
    "cursor",
    { hook_event_name: "preToolUse", tool_name: "Grep", tool_input: { pattern: "TOKEN" } },
  ],
  ["opencode", { tool_name: "grep", tool_input: { pattern: "TOKEN" } }],
  [
    "claude",
    { tool_name: "Write", tool_input: { file_path: "a.conf", content: "[warden:masked A]" } },
  ],
])("%s is denied %j", async (name, event) => {
  expect((await project().hook(name, event)).stdout).toMatch(/deny.*(NPM_TOKEN|could write)/);
});

describe("it fails closed, and says why", () => {
  test("on input that is no event, which it does not quote", async () => {
    const value = madeUp();
    const { exitCode, stdout } = await project().person(["hook", "claude"], { input: value });
    expect([exitCode, JSON.parse(stdout)]).toEqual([
      0,
      claudeDenial(expect.stringContaining("not a JSON")),
    ]);
    expect(stdout).not.toContain(value);
  });

  test("on an oversized event", async () => {
    const { stdout } = await project().hook(
      "claude",
      PROTOCOLS.claude.shell("x".repeat(17_000_000)),
    );
    expect(JSON.parse(stdout)).toEqual(claudeDenial(expect.stringContaining("16 MiB")));
  });

  test("on a damaged list of files, for commands that read one", async () => {
    const { hook, write, home } = project();
    write(join(home, ".local/state/warden/secret-files.jsonl"), '{"v":1,"fi');
    const { stdout } = await hook("claude", PROTOCOLS.claude.shell("cat catalog.yaml"));
    expect(JSON.parse(stdout)).toEqual(
      claudeDenial(expect.stringMatching(/line 1 of .* is damaged/)),
    );
    expect(await hook("claude", PROTOCOLS.claude.shell("git status"))).toMatchObject(SILENCE);
  });

  test("on a crash before it can answer", async () => {
    const { hook, write, path } = project();
    write(
      "crash.cjs",
      `const fs = require("fs"), { writeSync } = fs;
      fs.writeSync = (fd, data) => { if (fd === 1) throw new Error("crash"); return writeSync(fd, data); };`,
    );
    const env = { NODE_OPTIONS: `--require ${path("crash.cjs")}` };
    expect((await hook("claude", PROTOCOLS.claude.shell("bao unwrap"), { env })).exitCode).toBe(2);
  });
});

test("an unrelated command loads no catalog, parser of YAML or network module", async () => {
  const { hook, write, path } = project();
  write(
    "spy.cjs",
    `process.on("exit", () => require("fs").writeSync(2, process.moduleLoadList.join("\\n")));`,
  );
  const env = { NODE_OPTIONS: `--require ${path("spy.cjs")}`, XDG_CACHE_HOME: path("cache") };
  const { stderr } = await hook("claude", PROTOCOLS.claude.shell("cat README.md | grep x"), {
    env,
  });
  expect(stderr).toContain("NativeModule fs");
  expect(stderr).not.toMatch(/NativeModule (net|http|crypto|child_process)$/m);
  const cached = readdirSync(path("cache"), { recursive: true }).join("\n");
  expect(cached).toContain("main.cjs");
  expect(cached).not.toMatch(/catalog-|denials|classifier|contents/);
});
