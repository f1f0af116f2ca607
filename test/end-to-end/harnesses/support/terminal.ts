import { stripVTControlCharacters } from "node:util";
import pty from "@lydell/node-pty";
import { expect, onTestFinished } from "vitest";
import { send } from "../../../../src/child/signals.js";
import type { Sandbox } from "./leaks.js";

/** Runs a command full-screen, until the test ends. */
export function openTerminal(
  sandbox: Sandbox,
  command: string[],
  env: Record<string, string | undefined>,
) {
  const variables = Object.entries({ ...sandbox.env, TERM: "xterm-256color", ...env });
  const terminal = pty.spawn("/usr/bin/env", command, {
    cols: 160,
    rows: 50,
    cwd: sandbox.project,
    env: Object.fromEntries(variables.filter(([, value]) => value !== undefined)),
  });
  let output = "";
  terminal.onData((text) => {
    output += text;
    // A program waits for the answer to where the cursor is.
    if (text.includes("\x1b[6n")) terminal.write("\x1b[1;1R");
  });
  const ended = new Promise((resolve) => terminal.onExit(resolve));
  const close = async () => {
    terminal.kill("SIGTERM");
    await ended;
    // A harness's launcher can end while the program behind it still saves its files.
    await expect.poll(() => send(-terminal.pid, 0), { timeout: 20_000 }).toBe(false);
  };
  onTestFinished(close);
  // Spaces are often drawn by moving the cursor.
  const squeeze = (text: string) => stripVTControlCharacters(text).replace(/\s/g, "");
  const shows = (text: string) =>
    expect.poll(() => squeeze(output), { timeout: 20_000 }).toContain(squeeze(text));
  return { shows, close, type: (text: string) => terminal.write(text) };
}
