// Starts a command under bwrap, and holds it back until its mounts are made.
import { spawn } from "node:child_process";
import { fstatSync, statSync } from "node:fs";
import type { Duplex } from "node:stream";
import type { Child, Launch } from "../../child/child.js";
import { withCallersCoreDumps } from "../../child/core-dumps.js";
import { inheritedDescriptors } from "../../child/pipes.js";
import { exitStatus } from "../../child/spawn.js";
import type { Programs } from "./programs.js";
import { cannotIsolate, setupFailure } from "./refusals.js";
import { terminalFilter } from "./seccomp.js";
import { bwrapArguments, type ReadOnlyView } from "./views.js";

/** These would kill bwrap, and the command with it, when they are sent to the whole group. */
const SIGNALS = "INT,QUIT,TERM,HUP,USR1,USR2";
/** A plain shell can name no higher descriptor. */
const SHELL_DESCRIPTORS = [3, 4, 5, 6, 7, 8, 9];

/**
 * A script that tests the `unshare` command in its first five arguments, says that it is ready, waits, and then runs
 * the rest. Until then stderr is a socket to the parent, and the real one is kept at another descriptor.
 */
const gate = (
  stderr: number,
): string => `"$1" "$2" "$3" "$4" "$5" "$0" -c : && echo "ready $$" >&2 && read -r go <&2 || exit
shift 5; exec "$@" 2>&${stderr} ${stderr}>&-`;

export interface WaitingChild extends Child {
  /** Lets the command start. */
  proceed(): void;
}

/**
 * There are two user namespaces. The outer owns the mounts, and only the parent enters it. The command runs in the
 * inner one, under the user's own ids, where not even root can change a mount.
 */
export async function startSandbox(
  launch: Launch,
  { bwrap, env, sh, unshare }: Programs,
  views: readonly ReadOnlyView[],
  secretFiles: readonly string[],
): Promise<WaitingChild> {
  const passed = descriptorsToPass(secretFiles);
  const stderrFd = SHELL_DESCRIPTORS.find((fd) => !passed.includes(fd));
  if (stderrFd === undefined)
    throw cannotIsolate("descriptors 3 to 9 are all open", "close one of them");
  const filterFd = Math.max(stderrFd, ...passed) + 1;
  const own: Record<number, number | "pipe"> = {
    0: 0,
    1: 1,
    2: "pipe",
    [filterFd]: "pipe",
    [stderrFd]: 2,
  };
  const stdio = Array.from(
    { length: filterFd + 1 },
    (_, fd) => own[fd] ?? (passed.includes(fd) ? fd : "ignore"),
  );

  const uid = process.getuid?.();
  const gid = process.getgid?.();
  const becomeUser = [
    unshare,
    "--user",
    `--map-user=${uid ?? ""}`,
    `--map-group=${gid ?? ""}`,
    "--",
  ];
  // A shell drops some variables and adds others, and arguments are public. So they travel under other names.
  const packed = Object.entries(launch.env).map(
    ([name, text], at) => [`V${at}`, `${name}=${text}`] as const,
  );
  const unpack = `--ignore-environment -- ${packed.map(([name]) => `"\${${name}}"`).join(" ")}`;
  const bwrapOptions =
    "--unshare-user --uid 0 --gid 0 --cap-drop ALL --cap-add CAP_SETFCAP --die-with-parent --seccomp";
  const inSandbox = [
    bwrap,
    ...bwrapOptions.split(" "),
    String(filterFd),
    ...bwrapArguments(views),
    "--chdir",
    "/",
    "--",
  ];
  const afterGate = [
    env,
    `--default-signal=${SIGNALS}`,
    sh,
    "-c",
    gate(stderrFd),
    sh,
    ...becomeUser,
  ];
  // The working folder is entered only now. If it were entered before the mounts, they would not apply to it.
  const asUser = [env, `--chdir=${launch.cwd}`, `--split-string=${unpack}`, ...becomeUser];
  const args = [
    `--ignore-signal=${SIGNALS}`,
    ...inSandbox,
    ...afterGate,
    ...asUser,
    launch.program,
    ...launch.args,
  ];
  const filter = terminalFilter();
  const subprocess = withCallersCoreDumps(launch, () =>
    spawn(env, args, { env: Object.fromEntries(packed), stdio }),
  );
  const exited = exitStatus(subprocess);
  const [parent, filterPipe] = [2, filterFd].map((fd) => subprocess.stdio[fd]) as [Duplex, Duplex];
  filterPipe.on("error", () => undefined).end(filter);

  const pid = await new Promise<number>((resolve, reject) => {
    let said = "";
    subprocess.on("error", reject);
    parent.on("error", () => undefined).on("close", () => reject(setupFailure(said)));
    parent.on("data", (chunk: Buffer) => {
      said += chunk.toString();
      const ready = /^ready (\d+)\n/m.exec(said);
      if (ready) resolve(Number(ready[1]));
    });
  });
  return { pid, exited, outputs: [], proceed: () => parent.end("go\n") };
}

/** Those that the person opened for the command. Left out are a secret file's, and a folder's, which would lead past every mount. */
function descriptorsToPass(secretFiles: readonly string[]): number[] {
  const secrets = secretFiles.flatMap((file) => statSync(file, { throwIfNoEntry: false }) ?? []);
  return inheritedDescriptors().filter((fd) => {
    const stats = fstatSync(fd);
    return (
      !stats.isDirectory() &&
      !secrets.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino)
    );
  });
}
