import { once } from "node:events";
import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { execaSync } from "execa";
import { describe, onTestFinished } from "vitest";
import { mockServer } from "../support/mock-server.js";
import { findOrInstall } from "../support/tools.js";

/** Says what it was started with, and then runs each line of its input as a shell's script. */
const STAND_IN = `#!/usr/bin/env node
const { exec } = require("node:child_process");
console.log(JSON.stringify({ env: process.env, args: process.argv.slice(2) }));
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { script, input = "" } = JSON.parse(line);
  exec(script, (error, stdout, stderr) => console.log(JSON.stringify({ exitCode: error?.code ?? 0, stdout, stderr })))
    .stdin.on("error", () => {}).end(input);
});`;

/** Like `describe`, where this machine allows a sandbox. It puts bwrap on the PATH that sandboxes are given. */
export function describeIsolated(name: string, suite: () => void) {
  const bwrap = process.platform === "linux" && findOrInstall(["bwrap"], "bubblewrap");
  const nested = [
    "--unshare-user",
    "--cap-add",
    "ALL",
    "--dev-bind",
    "/",
    "/",
    "unshare",
    "--user",
    "true",
  ];
  const lacking = !bwrap
    ? "Linux with bwrap"
    : execaSync(bwrap, nested, { reject: false }).failed && "user namespaces";
  if (lacking) process.stderr.write(`SKIPPED: "${name}", which needs ${lacking}\n`);
  else process.env.PATH += `:${dirname(bwrap)}`;
  describe.skipIf(lacking)(name, suite);
}

/** Starts a session around a stand-in for the program `name`. `inside` runs a script as its child, one at a time. */
export async function startSession(box, { name = "tool", flags = [], env = {} } = {}) {
  if (!box.env.PATH.includes("installed")) box.install();
  box.write(`../installed/${name}`, STAND_IN);
  chmodSync(box.path(`../installed/${name}`), 0o700);
  const parent = box.person(["session", ...flags, "--", name], { stdin: "pipe", env });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const lines = createInterface({ input: parent.stdout });
  const next = async () => JSON.parse((await once(lines, "line"))[0]);
  const failed = parent.then(({ stderr }) =>
    Promise.reject(new Error(`the session ended: ${stderr}`)),
  );
  failed.catch(() => undefined);
  const started = await Promise.race([next(), failed]);
  const inside = (script: string, input?: string) => {
    parent.stdin.write(`${JSON.stringify({ script, input })}\n`);
    return next();
  };
  const end = () => (parent.stdin.end(), parent);
  return { ...started, id: started.env.WARDEN_SESSION, parent, inside, end };
}

/** Starts a session with a filter. `seen` gives what the model gets of a text. */
export async function filteredSession(box, { env: more = {}, flags = [] } = {}) {
  const provider = await mockServer(async (incoming, response) =>
    response.end(await text(incoming)),
  );
  const inherited = { ANTHROPIC_BASE_URL: provider.address, ...more };
  const session = await startSession(box, { name: "claude", env: inherited, flags });
  const { env } = session;
  const seen = async (content: string) => {
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content }] });
    const reply = await fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", body });
    return (await reply.json()).messages[0].content;
  };
  return { ...session, seen };
}

/** The same, past its first request. */
export async function filtered(box) {
  const { seen } = await filteredSession(box);
  await seen("hello");
  return seen;
}
