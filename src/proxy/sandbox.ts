import { WardenError } from "../model/errors.js";
import { errorCode } from "../os/files.js";

const FOR_CLAUDE = {
  // Its sandbox has a loopback of its own, which no setting opens.
  port: '"warden *" in sandbox.excludedCommands',
  socket: "sandbox.network.allowAllUnixSockets",
};

/** There is no falling back: the value is never handed in instead. */
export function blockedBySandbox(
  cause: string,
  error: unknown,
  kind: "port" | "socket",
): WardenError {
  return new WardenError(
    "unreachable",
    `${cause} (${errorCode(error) ?? "unknown cause"}), and a bound value goes only through its proxy`,
    "if the harness's sandbox is in the way, ask a person to allow it: " +
      `for Claude Code, ${FOR_CLAUDE[kind]}; ` +
      "for Codex, sandbox_workspace_write.network_access = true, with features.network_proxy off",
  );
}
