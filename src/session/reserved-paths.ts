// A mount can protect only a file that exists. So an isolated session reserves the path of a missing file with a
// link that leads nowhere, which programs take for no file. An empty file would not do: an empty
// ~/.bash_profile turns off ~/.profile.
import { createHash } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder } from "../os/files.js";
import type { Folders } from "../os/folders.js";

/** The links point here, where the sandbox cannot write. Beside each target is a file with its link's path. */
export const reservationsFolder = ({ state }: Folders): string => join(state, "placeholders");
const RECORD = ".path";

export function reservePath(folders: Folders, path: string): void {
  const name = createHash("sha256").update(path).digest("hex").slice(0, 16);
  const target = join(reservationsFolder(folders), name);
  for (const file of [target, path]) makeFolder(dirname(file));
  writeFileSync(target + RECORD, path);
  rmSync(target, { force: true });
  symlinkSync(target, path);
}

/** What the person has written through a link meanwhile takes its place. */
export function releasePaths(folders: Folders): void {
  const folder = reservationsFolder(folders);
  for (const name of readdirSync(folder).filter((each) => each.endsWith(RECORD))) {
    const target = join(folder, name.slice(0, -RECORD.length));
    const path = readFileSync(target + RECORD, "utf8");
    const isOurLink =
      lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && readlinkSync(path) === target;
    if (isOurLink && existsSync(target)) {
      const staged = `${path}.${name}`;
      copyFileSync(target, staged);
      renameSync(staged, path);
    } else if (isOurLink) {
      rmSync(path);
    }
    for (const file of [target, target + RECORD]) rmSync(file, { force: true });
  }
  rmSync(folder, { recursive: true });
}
