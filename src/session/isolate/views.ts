// Each top folder that holds something to protect, such as /home, is mounted twice: a read-only view of the real
// files, and on it the folder as the command gets it. Only the parent can reach a view, by a descriptor.
// A view stays at its folder's own path, since Codex's sandbox fails where /tmp also has another.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolder } from "../../os/files.js";

export interface ReadOnlyView {
  top: string;
  /** Where the writable mount waits until the parent has opened the view. */
  waiting: string;
}

export const topFolderOf = (path: string): string => path.split("/", 2).join("/");

export function prepareViews(paths: readonly string[], store: string): ReadOnlyView[] {
  return [...new Set(paths.map(topFolderOf))].map((top, at) => {
    const waiting = join(store, `top-${at}`);
    if (statSync(top).isDirectory()) makeFolder(waiting);
    else writeFileSync(waiting, "");
    return { top, waiting };
  });
}

export function bwrapArguments(views: readonly ReadOnlyView[]): string[] {
  return [
    ...["--dev-bind", "/", "/"],
    ...views.flatMap(({ top }) => ["--ro-bind", top, top]),
    ...views.flatMap(({ top, waiting }) => ["--dev-bind", top, waiting]),
  ];
}
