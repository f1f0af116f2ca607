import { OPENERS } from "./scripts/core-list.js";

/** From the top down, as in docs/architecture.md. A folder may import its own layer and those below. */
const LAYERS = [
  ["cli", "session"],
  ["broker", "harness"],
  [
    "stores",
    "catalog",
    "config",
    "audit",
    "child",
    "proxy",
    "scan",
    "transcripts",
    "credentials",
    "network",
    "yaml",
  ],
  ["rules"],
  ["model", "detect", "mask"],
  ["os", "text"],
];

const inFolders = (folders) => `^src/(${folders.join("|")})/`;
const forbid = (name, from, to, more) => ({ name, severity: "error", from, to, ...more });

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, above) =>
      forbid(
        "imports-point-down",
        { path: inFolders(layer) },
        { path: inFolders(LAYERS.slice(0, above + 1).flat()) },
      ),
    ),
    forbid(
      "every-file-has-a-layer",
      { path: "^src/" },
      { path: "^src/", pathNot: inFolders(LAYERS.flat()) },
    ),
    forbid("no-circle-of-files", {}, { circular: true }),
    forbid("no-circle-of-folders", { path: "^src/" }, { circular: true }, { scope: "folder" }),
    forbid(
      "commands-go-through-the-broker",
      { path: inFolders(["cli"]) },
      {
        path: inFolders(["broker", "stores", "audit", "config"]),
        pathNot: "^src/broker/broker.ts$",
        dependencyTypesNot: ["type-only"],
      },
    ),
    forbid(
      "broker-knows-no-store",
      { path: inFolders(["broker"]) },
      {
        path: "^src/stores/(local|openbao)/",
        // `policy render` prints a server's policies without a server.
        pathNot: "/policy/render.ts$",
        dependencyTypesNot: ["type-only"],
      },
    ),
    forbid(
      "only-rules-ask-who-calls",
      { pathNot: inFolders(["rules"]) },
      { path: "^src/rules/abilities.ts$" },
    ),
    ...OPENERS.filter(({ importers }) => importers.length > 0).map(({ file, importers }) =>
      forbid(
        "plain-text-stays-in-the-core",
        { pathNot: importers.map((path) => `^${path}`) },
        { path: `^${file}$`, dependencyTypesNot: ["type-only"] },
      ),
    ),
    forbid(
      "rules-do-no-io",
      { path: inFolders(["rules", "detect", "mask"]) },
      {
        path: "^(src/os/|node_modules/|(?!crypto$|buffer$)[a-z_/]+$)",
        dependencyTypesNot: ["type-only"],
      },
    ),
    forbid(
      "commander-only-in-cli",
      { pathNot: inFolders(["cli"]) },
      { path: "node_modules/commander/" },
    ),
    forbid(
      "execa-in-one-file",
      { pathNot: "^src/os/helper-programs.ts$" },
      { path: "node_modules/execa/" },
    ),
    forbid(
      "node-vault-in-one-file",
      { pathNot: "/openbao/connection/node-vault.ts$" },
      { path: "node_modules/node-vault/" },
    ),
    forbid("every-import-resolves", {}, { couldNotResolve: true }),
  ],
  options: {
    // Counts type imports too.
    tsPreCompilationDeps: true,
    doNotFollow: "node_modules",
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default"],
    },
  },
};
