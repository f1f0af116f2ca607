// Codex's `-c` overrides beat every config file but an organisation's. No file or variable can carry them instead.
import { WardenError } from "../../model/errors.js";
import { shellWord } from "../../text/text.js";
import { isAppServer } from "./app-server.js";
import { type CodexConfig, readConfig } from "./config.js";
import { pinVariables } from "./environment.js";
import { giveBack } from "./give-back.js";
import { HOOK_EVENTS, pinHook } from "./hook.js";
import { hooksLockIn, protectPolicy } from "./policy.js";
import { refuseOtherProvider } from "./providers.js";
import { byBaseUrl, byProxy, needsProxy } from "./ways.js";
import { inlineToml, parseOverride } from "./toml.js";
import { refuseUnsupported, takeFlag, type Unsupported } from "../routes/arguments.js";
import { MARKER_NOTE, printNote } from "../routes/marker-note.js";
import { merge, type Table, textAt, valueAt } from "../routes/settings.js";
import type { Route, RouteRequest } from "../routes/route.js";

const UNSUPPORTED: Unsupported = {
  program: "codex",
  switches: /^--(search|worktree|strict-config|approve-for-me|yolo|no-.*|dangerously-.*)$/,
  reasons: {
    "runs the agent in a server that the session does not control": [
      ...["--remote", "--cloud"],
      ...["agents", "app", "cloud", "queue", "remote-control"],
    ],
    "selects a built-in provider whose address cannot be pinned": ["--oss", "--local-provider"],
  },
};

export async function planCodex(request: RouteRequest): Promise<Route> {
  refuseUnsupported(request.args, UNSUPPORTED);
  const disabled = takeFlag(request.args, ["--disable"]).values;
  if (disabled.includes("hooks") || disabled.includes("codex_hooks"))
    throw new WardenError(
      "guard",
      "`--disable hooks` turns off the session's hook",
      "start codex without it",
    );
  const config = readConfig(request, isAppServer(request.args));
  refuseOtherProvider(config.settings);
  const way =
    request.gateways.length > 0 || needsProxy(config)
      ? await byProxy(request, config)
      : byBaseUrl(request, config);
  const shells = giveBack(request, config, way.env);
  const pins = merge(
    way.pins,
    pinHook(config.flags, HOOK_EVENTS, request.hook.map(shellWord).join(" ")),
    pinMarkerNote(config),
    pinVariables(config, request, shells),
    // Feedback uploads the transcript past the filter.
    { feedback: { enabled: false } },
  );
  protectPolicy(config.enforced, pins);
  const notes = [...way.notes];
  if (valueAt(config.settings, "features", "hooks") === false)
    notes.push(
      "the session needs its hook, so features.hooks is on and your trusted hooks run too",
    );

  // A later override replaces a whole table, so the person's own are folded into the session's.
  const isPinned = (key: string): boolean => Object.hasOwn(pins, key);
  const { rest } = takeFlag(request.args, ["-c", "--config"], (text) =>
    Object.keys(parseOverride(text)).some(isPinned),
  );
  const overrides = Object.entries(merge(config.flags, pins))
    .filter(([key]) => isPinned(key))
    .flatMap(([key, value]) => ["-c", `${key}=${inlineToml(value)}`]);
  // A daemon that is already running would take over, with its own environment. The flag may be given only once.
  const noDaemon = rest.includes("--no-daemon") ? [] : ["--no-daemon"];
  return { args: [...noDaemon, ...overrides, ...rest], env: { ...way.env, ...shells.env }, notes };
}

/** An editor's own instructions replace the setting, so a server gets the note by a hook where it can. */
function pinMarkerNote({ isServer, enforced, flags, withProject }: CodexConfig): Table {
  if (isServer && !hooksLockIn(enforced))
    return pinHook(flags, ["SessionStart"], printNote("SessionStart"));
  const own = textAt(withProject, "developer_instructions");
  return { developer_instructions: own ? `${own}\n\n${MARKER_NOTE}` : MARKER_NOTE };
}
