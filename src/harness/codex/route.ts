// Codex's `-c` overrides beat every config file but an organisation's. No file or variable can carry them instead.
import { WardenError } from "../../model/errors.js";
import { readConfig } from "./config.js";
import { pinVariables, readEnvironment } from "./environment.js";
import { pinHook } from "./hook.js";
import { protectPolicy } from "./policy.js";
import { pinProviders } from "./providers.js";
import { inlineToml, parseOverride } from "./toml.js";
import { refuseUnsupported, takeFlag, type Unsupported } from "../routes/arguments.js";
import { MARKER_NOTE } from "../routes/marker-note.js";
import { merge, textAt, valueAt } from "../routes/settings.js";
import type { Route, RouteRequest } from "../routes/route.js";

const UNSUPPORTED: Unsupported = {
  program: "codex",
  switches: /^--(search|worktree|strict-config|approve-for-me|yolo|no-.*|dangerously-.*)$/,
  reasons: {
    "runs the agent in a server that the session does not control": [
      ...["--remote", "--cloud"],
      ...["agents", "app", "app-server", "cloud", "queue", "remote-control"],
    ],
    "selects a built-in provider whose address cannot be pinned": ["--oss", "--local-provider"],
  },
};

export function planCodex(request: RouteRequest): Route {
  refuseUnsupported(request.args, UNSUPPORTED);
  const disabled = takeFlag(request.args, ["--disable"]).values;
  if (disabled.includes("hooks") || disabled.includes("codex_hooks"))
    throw new WardenError(
      "guard",
      "`--disable hooks` turns off the session's hook",
      "start codex without it",
    );
  const config = readConfig(request);
  const { env, bypass } = readEnvironment(request.env, config.folder);
  const providers = pinProviders(config, env, (upstream) => request.filtered(upstream, env));
  const instructions = textAt(config.withProject, "developer_instructions");
  const pins = merge(
    providers.pins,
    pinHook(config.flags, request.hook),
    pinVariables(config, request, env),
    {
      developer_instructions: instructions ? `${instructions}\n\n${MARKER_NOTE}` : MARKER_NOTE,
      // Feedback uploads the transcript past the filter.
      feedback: { enabled: false },
    },
  );
  protectPolicy(pins);
  const notes = [...providers.notes];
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
  return { args: [...noDaemon, ...overrides, ...rest], env: bypass, notes };
}
