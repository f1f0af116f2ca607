// An editor, played by the official client of the Agent Client Protocol.
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { packagePath } from "./install.js";
import type { Sandbox } from "./leaks.js";

const SDK = createRequire(`${packagePath("acp-sdk")}/`).resolve("./dist/v1/stable/acp.js");

function isMessage(line: string) {
  try {
    return JSON.parse(line).jsonrpc === "2.0";
  } catch {
    return false;
  }
}

/** Starts an agent by this command, and grants whatever it asks for. Takes execa's options. */
export async function startEditor(sandbox: Sandbox, [program, ...args]: string[], options = {}) {
  const { client, ndJsonStream, PROTOCOL_VERSION } = await import(SDK);
  const child = sandbox.run(program, args, { stdin: "pipe", timeout: 120_000, ...options });
  /** Ends the agent as an editor does. `stray` has the lines of its stdout that are no messages. */
  const close = async () => {
    child.stdin.end();
    const impatience = setTimeout(() => child.kill(), 5_000);
    const { stdout, stderr, exitCode } = await child;
    clearTimeout(impatience);
    const stray = stdout.split("\n").filter((line) => line !== "" && !isMessage(line));
    return { stray, stderr, exitCode };
  };
  onTestFinished(async () => void (await close()));

  const shown = new Map<string, string>();
  const { agent } = client({ name: "test-editor" })
    .onRequest("session/request_permission", ({ params }) => {
      const { optionId } = params.options.find(({ kind }) => kind === "allow_once");
      return { outcome: { outcome: "selected", optionId } };
    })
    .onNotification("session/update", ({ params: { sessionId, update } }) => {
      shown.set(sessionId, (shown.get(sessionId) ?? "") + JSON.stringify(update));
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));

  const request = (method: string, params: object) =>
    agent.request(method, params).catch(async (error) => {
      // Without a code the agent has ended, and its stderr says why.
      const stderr = error.code === undefined ? (await close()).stderr : "";
      throw new Error(`${method}: ${error.message} ${JSON.stringify(error.data)}\n${stderr}`);
    });
  /** Returns a function that sends a prompt, and resolves to what the editor was shown, as JSON. */
  const open = async (cwd = sandbox.project, more = {}) => {
    const { sessionId } = await request("session/new", { cwd, mcpServers: [], ...more });
    return async (text = "go") => {
      shown.delete(sessionId);
      await request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      return shown.get(sessionId) ?? "";
    };
  };
  await request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  return { request, open, close };
}
