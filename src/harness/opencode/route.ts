import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { WardenError } from "../../model/errors.js";
import { type Env, homeFolder } from "../../os/folders.js";
import { refuseUnsupported, type Unsupported } from "../routes/arguments.js";
import { keepOwn } from "../routes/give-back.js";
import { parseJsonc } from "../routes/jsonc.js";
import { MARKER_NOTE } from "../routes/marker-note.js";
import { bypassProxy } from "../routes/proxies.js";
import { tableAt } from "../routes/settings.js";
import { EVERY_TOOL, pluginSource } from "./session-plugin.js";
import type { PlanRoute } from "../routes/route.js";

export const openCodeFolder = (env: Env, home = homeFolder(env)): string =>
  join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");

const NO_PLUGIN = "keeps the session's plugin from loading";

const FIRST_PLUGIN_NOTE =
  "before it loads the session's plugin, OpenCode waits to install a library from npm; offline that takes over a minute";

const UNSUPPORTED: Unsupported = {
  program: "opencode",
  switches: /^(-c|--(print-logs|continue|fork|auto|mini))$/,
  reasons: {
    "leaves the model requests to a server outside the session": ["attach", "--attach"],
    [NO_PLUGIN]: ["--pure"],
  },
};

export const planOpenCode: PlanRoute = (request) => {
  const { args, env, folder } = request;
  refuseUnsupported(args, UNSUPPORTED);
  if (/^(1|true|yes|on|y)$/i.test(env.OPENCODE_PURE ?? ""))
    throw new WardenError("guard", `OPENCODE_PURE ${NO_PLUGIN}`, "unset it");

  const plugin = join(folder, "opencode-plugin.mjs");
  // OpenCode adds up the plugins of all its settings, so the person's own still load.
  const config = parseJsonc(env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT");
  const plugins = [config.plugin ?? [], pathToFileURL(plugin).href].flat();
  const own =
    typeof config.permission === "string"
      ? { "*": config.permission }
      : tableAt(config, "permission");
  const permission = { ...own, [EVERY_TOOL]: "deny" };
  const libraries = join(openCodeFolder(env), "node_modules");
  const collector = env.OTEL_EXPORTER_OTLP_ENDPOINT ?? "";
  const routed = {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      ...config,
      plugin: plugins,
      share: "disabled",
      permission,
    }),
    OPENCODE_PURE: "false",
    // These reach a model by other means than the `fetch` that the plugin watches.
    OPENCODE_EXPERIMENTAL_NATIVE_LLM: "false",
    OPENCODE_EXPERIMENTAL_WEBSOCKETS: "false",
    OPENCODE_EXPERIMENTAL_WORKSPACES: "false",
    // Its spans can hold prompts and tools' output.
    OTEL_EXPORTER_OTLP_ENDPOINT: /^https?:\/\//.test(collector) ? request.filtered(collector) : "",
    ...bypassProxy(env),
  };
  const note = join(folder, "warden-markers.md");
  writeFileSync(note, MARKER_NOTE);
  writeFileSync(plugin, pluginSource(request, Object.keys(routed), note), { mode: 0o600 });
  return {
    args,
    env: { ...routed, ...keepOwn(routed, env) },
    notes: existsSync(libraries) ? [] : [FIRST_PLUGIN_NOTE],
  };
};
