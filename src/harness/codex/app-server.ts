// `codex app-server`, which editors start. A session covers it only on its own stdin and stdout.
import { WardenError } from "../../model/errors.js";
import { refuseUnsupported, takeFlag, type Unsupported } from "../routes/arguments.js";

const UNSUPPORTED: Unsupported = {
  program: "codex app-server",
  switches: /^--(stdio|strict-config|analytics-default-enabled|startup-(sign-out|oauth))$/,
  reasons: {
    "reaches a server that the session does not control": ["daemon", "proxy", "--code-mode-host"],
    "sends the conversation to a server, past the filter": ["--remote-control"],
  },
};

/** Throws for a form of it that a session cannot cover. As a prompt, the word at worst selects the proxy. */
export function isAppServer(args: readonly string[]): boolean {
  if (!args.includes("app-server")) return false;
  const own = args.slice(args.indexOf("app-server") + 1);
  refuseUnsupported(own, UNSUPPORTED);
  if (takeFlag(own, ["--listen"]).values.every((address) => address === "stdio://")) return true;
  throw new WardenError(
    "guard",
    "a session cannot protect `codex app-server --listen`: it serves clients outside the session",
    "leave that flag out, so that it serves its stdin and stdout",
  );
}
