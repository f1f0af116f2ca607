// The sandbox's mounts, which the parent makes and checks from outside. bwrap cannot mount on a link, nor later on.
import { spawnSync } from "node:child_process";
import { closeSync, constants, lstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { ownPipes } from "../../os/named-pipes.js";
import type { Mounts } from "./mount-planner.js";
import type { Programs } from "./programs.js";
import { cannotIsolate, setupFailure, WITHOUT } from "./refusals.js";
import { topFolderOf, type ReadOnlyView } from "./views.js";
import { mayAccess } from "./way.js";

/** Opens a name, and not what is in it. */
const O_PATH = 0o10000000;

/** A path from an open descriptor. */
type Location = [fd: number, path?: string];
type Bind = [source: Location, target: Location];

const pathOf = ([fd, path = ""]: Location): string => `/proc/self/fd/${fd}${path}`;
/** As fstab and mountinfo write a path. */
const escaped = (path: string): string =>
  path.replace(/[ \t\n\\]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);

export class Namespace {
  readonly #open: Record<"root" | "users" | "mounts" | "mountinfo", number>;
  readonly #views: Map<string, number>;

  /** `pid` waits in the new namespaces. */
  constructor(
    pid: number,
    views: readonly ReadOnlyView[],
    private readonly programs: Programs,
    private readonly tableFile: string,
  ) {
    const open = (name: string, flags = constants.O_RDONLY): number => {
      const fd = openSync(`/proc/${pid}/${name}`, flags);
      // No other child may inherit it.
      ownPipes.add(fd);
      return fd;
    };
    this.#open = {
      root: open("root"),
      users: open("ns/user"),
      mounts: open("ns/mnt"),
      mountinfo: open("mountinfo"),
    };
    this.#views = new Map(views.map(({ top }) => [top, open(`root${top}`, O_PATH)]));
    for (const { top, waiting } of views) {
      const complaint = this.#runMount((name) => [
        "--move",
        name(this.#inView(waiting)),
        name(this.#inside(top)),
      ]);
      if (this.#mountOptions().has(escaped(waiting)))
        throw setupFailure(`${top} could not be protected. ${complaint}`);
    }
  }

  /**
   * Makes the mounts that are lacking, and throws unless all are then in force.
   * A pin is mounted in the hidden view. That is enough, since the kernel refuses to remove a name that
   * has a mount anywhere. A mount that the command could see would break `mv` and `ln` across it.
   */
  mount(wanted: Mounts): void {
    const { covers, pins } = this.#lacking(wanted);
    if (covers.length + pins.length === 0) return;
    const pinned: number[] = [];
    try {
      for (const path of pins)
        pinned.push(openSync(pathOf(this.#inView(path)), O_PATH | constants.O_NOFOLLOW));
      const complaint = this.#bindAll([
        ...pinned.map((fd): Bind => [[fd], [fd]]),
        ...covers.map(({ source, path }): Bind => [this.#inView(source), this.#inside(path)]),
      ]);
      const left = this.#lacking(wanted);
      const path = left.covers[0]?.path ?? left.pins[0];
      if (path !== undefined) throw setupFailure(`${path} could not be protected. ${complaint}`);
    } finally {
      for (const fd of pinned) closeSync(fd);
    }
  }

  #inside(path: string): Location {
    return [this.#open.root, path];
  }

  #inView(path: string): Location {
    const view = this.#views.get(topFolderOf(path));
    if (view === undefined)
      throw cannotIsolate(`${path} cannot be protected there`, `move it, ${WITHOUT}`);
    return [view, path.slice(topFolderOf(path).length)];
  }

  #bindAll(binds: readonly Bind[]): string {
    return this.#runMount((name) => {
      const lines = binds.map((bind) => `${bind.map(name).map(escaped).join(" ")} none rbind\n`);
      writeFileSync(this.tableFile, lines.join(""));
      return ["--all", "--fstab", name(this.#inView(this.tableFile))];
    });
  }

  /** Runs `mount` in the namespaces, and returns its stderr. `name` passes it a descriptor, and returns the path to use. */
  #runMount(argumentsFor: (name: (location: Location) => string) => string[]): string {
    const passed: number[] = [];
    const name = ([fd, path]: Location): string => {
      if (!passed.includes(fd)) passed.push(fd);
      return pathOf([3 + passed.indexOf(fd), path]);
    };
    const { users, mounts } = this.#open;
    const args = [
      `--user=${name([users])}`,
      `--mount=${name([mounts])}`,
      "--preserve-credentials",
      this.programs.mount,
      "--no-canonicalize",
      "--no-mtab",
      ...argumentsFor(name),
    ];
    const { stderr } = spawnSync(this.programs.nsenter, args, {
      // The newer system calls would not follow a pin's descriptor to its link.
      env: { LIBMOUNT_FORCE_MOUNT2: "always" },
      cwd: "/",
      stdio: ["ignore", "ignore", "pipe", ...passed],
    });
    return String(stderr);
  }

  /** The options of the latest mount at each path. */
  #mountOptions(): Map<string, string> {
    const lines = readFromStart(this.#open.mountinfo).split("\n");
    return new Map(lines.map((line) => line.split(" ").slice(4, 6) as [string, string]));
  }

  #lacking({ covers, pins }: Mounts): Mounts {
    const options = this.#mountOptions();
    return {
      covers: covers.filter(({ path, source }) => {
        const inside = pathOf(this.#inside(path));
        const isReadOnly =
          options.get(escaped(path))?.startsWith("ro") && !mayAccess(inside, constants.W_OK);
        return !isReadOnly || identityOf(inside) !== identityOf(source);
      }),
      pins: pins.filter((path) => !options.has(escaped(path))),
    };
  }
}

function readFromStart(fd: number): string {
  const chunks: Buffer[] = [];
  for (let position = 0, length = -1; length !== 0; position += length) {
    const chunk = Buffer.allocUnsafe(16 * 1024);
    length = readSync(fd, chunk, { position });
    chunks.push(chunk.subarray(0, length));
  }
  return Buffer.concat(chunks).toString();
}

export function identityOf(path: string): string {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.dev}:${stats.ino}` : `no ${path}`;
}
