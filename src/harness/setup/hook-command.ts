import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { usageError } from "../../model/errors.js";
import { shellWord } from "../../text/text.js";
import { realPath, upward } from "../../os/paths.js";
import type { SetupTarget } from "../harness-setup.js";
import type { Installer } from "./target.js";

const LOCAL_BIN = "node_modules/.bin/warden";

export interface HookCommand {
  command(harness: Installer): string;
  note?: string;
}

/** How a harness reaches warden. A project's settings are shared, so an absolute path is the last resort. */
export function findHookCommand(target: SetupTarget, node: string, script: string): HookCommand {
  const { user, root, env } = target;
  const installed = (folder: string): boolean =>
    existsSync(join(folder, "node_modules/warden-cli")) && existsSync(join(folder, LOCAL_BIN));
  const folder = user ? undefined : upward(root).find(installed);
  if (folder !== undefined) {
    const bin = relative(root, join(folder, LOCAL_BIN));
    return {
      command(harness) {
        // In a new clone, a hook that is missing or silent would make some harnesses deny `npm ci` itself.
        const command = `test -x ${bin} && exec ${bin} hook ${harness.name}; echo {}`;
        return harness.inProject?.(command, target) ?? command;
      },
    };
  }
  // npx and `npm run` add PATH folders that the harness will not have.
  const first = (env.PATH ?? "")
    .split(delimiter)
    .filter((entry) => isAbsolute(entry) && !entry.includes("node_modules"))
    .map((entry) => join(entry, "warden"))
    .find(existsSync);
  if (first !== undefined && realPath(first) === script) {
    // A desktop app has none of a shell's PATH, and takes a hook that is not found for a pass.
    const folders = [...new Set([first, node].map(dirname))].join(delimiter);
    const path = user ? `PATH="$PATH":${shellWord(folders)} ` : "";
    return { command: ({ name }) => `${path}warden hook ${name}` };
  }
  if (/\/(_npx|dlx)\//.test(script)) {
    const hint =
      "install it with `npm install --global warden-cli` or `npm install --save-dev warden-cli`";
    throw usageError(
      "warden is running from a temporary download, which a hook cannot rely on",
      hint,
    );
  }
  return {
    command: ({ name }) => `${shellWord(node)} ${shellWord(script)} hook ${name}`,
    note: "warden is neither in the project nor on PATH, so the hook names it by a path of this machine",
  };
}
