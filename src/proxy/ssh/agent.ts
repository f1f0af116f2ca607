// Puts keys into an ssh-agent of their own, each limited to its hosts. No key is ever in a file.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { usageError, WardenError } from "../../model/errors.js";
import { DEFAULT_PORTS, formatHost, type Host, hostsIn } from "../../model/hosts/hosts.js";
import { knownHostsFiles } from "../../os/folders.js";
import { SYSTEM_PATH } from "../../os/named-pipes.js";
import type { ProxiedValue } from "../bound-value.js";
import type { ProxyGroup } from "../group.js";
import { relayTo } from "./relay.js";

/** The system's own programs, since a command may have put others on the PATH. */
const ENV = { PATH: SYSTEM_PATH, SSH_ASKPASS_REQUIRE: "never", LC_ALL: "C" };
/** The agent ends when this shell's input does, and so also if warden is killed. */
const UNTIL_INPUT_ENDS = 'ssh-agent -D -a "$1" & exec >&-; read line; kill $!';
const NEEDS_OPENSSH = "install OpenSSH 8.9 or later";

export async function startAgent(
  values: readonly ProxiedValue[],
  group: ProxyGroup,
): Promise<void> {
  const { hiddenFolder, env } = group.context;
  // Whoever could replace this socket would be handed the keys.
  const socket = join(hiddenFolder ? group.makeFolder(hiddenFolder) : group.folder, "keys");
  const agent = spawn("sh", ["-c", UNTIL_INPUT_ENDS, "sh", socket], {
    env: ENV,
    stdio: ["pipe", "pipe", "ignore"],
    // So that Ctrl-C reaches only the command.
    detached: true,
  });
  group.onClose(() => agent.stdin.destroy());
  const hasStarted = await new Promise((resolve) => {
    agent.on("error", () => resolve(false));
    agent.stdout.on("data", () => resolve(true)).on("end", () => resolve(false));
  });
  if (!hasStarted) {
    const hint = `${NEEDS_OPENSSH}; in Claude Code's sandbox, a person must set sandbox.network.allowAllUnixSockets`;
    throw new WardenError("unexpected", `ssh-agent could not be started on ${socket}`, hint);
  }

  const knownHosts = knownHostsFiles(env).filter(existsSync);
  const keys = new Map<string, ProxiedValue>();
  for (const proxied of values) {
    await add(proxied, socket, knownHosts);
    const listed = (await sshAdd(["-L"], socket)).output.match(/^\S+ \S+/gm) ?? [];
    // With the public key, `ssh -i` finds the private one in the agent.
    const same = values.find(({ value }) => value.equals(proxied.value));
    const publicKey = listed.find((key) => !keys.has(key)) ?? same?.standIn.trim() ?? "";
    keys.set(publicKey, proxied);
    proxied.standIn = `${publicKey}\n`;
  }
  group.variables.SSH_AUTH_SOCK = await group.listenOnSocket(relayTo(socket, keys, group), "agent");
}

/** As known_hosts names it. */
function knownName({ name, port }: Host): string {
  return port === DEFAULT_PORTS.ssh ? name : `[${name}]:${port}`;
}

async function add(
  { name, lane, value, bound }: ProxiedValue,
  socket: string,
  knownHosts: string[],
): Promise<void> {
  const hosts = hostsIn(bound.routes, "ssh");
  const files = ["/dev/null", ...knownHosts].flatMap((file) => ["-H", file]);
  const limits = hosts.flatMap((host) => ["-h", `${host.user ?? ""}@${knownName(host)}`]);
  const key = `${value.reveal().trim().replaceAll("\r\n", "\n")}\n`;
  const { succeeded, errors } = await sshAdd([...files, ...limits, "-"], socket, key);
  if (succeeded) return;
  const unknown = hosts.find(
    (host) => errors.includes("No host keys") && errors.includes(`${knownName(host)}"`),
  );
  if (unknown) {
    const cause = `${name} of ${lane} is bound to ${formatHost(unknown)}, whose host key is not in ~/.ssh/known_hosts`;
    throw usageError(cause, "connect to it once with ssh, and check its fingerprint");
  }
  if (/(?:unknown|illegal) option/.test(errors))
    throw new WardenError("unexpected", "this ssh-add cannot limit a key to hosts", NEEDS_OPENSSH);
  throw usageError(
    `ssh-add did not take ${name} of ${lane}`,
    "store a private key that has no passphrase",
  );
}

/** What it prints is never repeated, since that holds the key's comment. */
async function sshAdd(
  args: string[],
  socket: string,
  input = "",
): Promise<{ succeeded: boolean; output: string; errors: string }> {
  const child = spawn("ssh-add", args, { env: { ...ENV, SSH_AUTH_SOCK: socket }, detached: true });
  const status = new Promise((resolve) => child.on("close", resolve).on("error", resolve));
  child.stdin.on("error", () => undefined).end(input);
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr)]);
  return { succeeded: (await status) === 0, output, errors };
}
