// Import this before a route, and list the test among those that replace modules.
import { expect, vi } from "vitest";
import { createSandbox } from "../support/sandbox.js";

export const PROXY = "http://session-proxy";

// An organisation's files are at fixed paths, which a test must neither read nor write.
const system = vi.hoisted(() => ({ root: "" }));
vi.mock("../../src/os/files.js", async (original) => {
  const files = await original<typeof import("../../src/os/files.js")>();
  const moved = (file: string) => (/^\/(etc|Library)\//.test(file) ? system.root + file : file);
  return { ...files, readIfPresent: (file: string) => files.readIfPresent(moved(file)) };
});

type Files = Record<string, string | object>;
export type Given = { args?: string[]; env?: Record<string, string>; files?: Files };

/** In names and contents, `~` is the home folder and PROJECT the project's. */
export function requestFor({ args = [], env = {}, files = {} }: Given) {
  const box = createSandbox();
  system.root = box.root;
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === "string" ? content : JSON.stringify(content);
    box.write(
      name.replace(/^\//, `${box.root}/`).replace("~", box.home),
      text.replaceAll("PROJECT", box.project),
    );
  }
  const proxies = [];
  const request = {
    args,
    env: { HOME: box.home, WARDEN_SESSION: "id", ...env },
    cwd: box.project,
    folder: box.temp,
    hook: ["/my tools/warden", "hook"],
    shims: "/shims",
    gateways: [],
    proxy: async (terms, _env, awsCommand) => {
      proxies.push({ ...terms, awsCommand });
      return { address: PROXY, authority: "" };
    },
    filtered: (upstream: string) => `filter:${upstream}`,
  };
  return { box, request, proxies };
}

export const refusal = (words: string) =>
  expect.objectContaining({ code: "guard", message: expect.stringContaining(words) });
