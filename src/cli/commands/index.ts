import type { Cli } from "../cli.js";
import type { BuildProgram, Command } from "../command.js";

/** Declares a command's arguments, options, examples and action. */
interface CommandModule {
  define(command: Command, cli: Cli, buildProgram: BuildProgram): void;
}

type CommandEntry = readonly [summary: string, load: () => Promise<CommandModule>];

/** Every command by help heading. Only the one that is called gets loaded. */
export const COMMANDS: Readonly<Record<string, Readonly<Record<string, CommandEntry>>>> = {
  "Start here:": {
    import: ["Move the secrets of your dotenv files into the store", () => import("./import.js")],
    run: ["Run a command with them, and mask its output", () => import("./run.js")],
    session: ["Run an agent, and mask secrets on their way to its model", () => import("./session.js")],
    setup: ["Teach an agent to use warden, and block its direct reads", () => import("./setup.js")],
    set: ["Add or change a variable, or fill in those that are missing", () => import("./set.js")],
    env: ["Export them to your own shell, direnv or editor", () => import("./env.js")],
  },
  "Find and use a secret:": {
    list: ["List the lanes", () => import("./list.js")],
    show: ["Describe a lane and how to use it", () => import("./show.js")],
    find: ["Find the lane for a need", () => import("./find.js")],
    access: ["Deliver a lane's secret without printing it", () => import("./access.js")],
    request: ["Ask a person for a variable's value", () => import("./request.js")],
    unwrap: ["Deliver the content of a wrapping token", () => import("./unwrap.js")],
    fingerprint: ["Print the keyed fingerprint of the value on stdin", () => import("./fingerprint.js")],
    check: ["Check that lanes work and the boundary is in force", () => import("./check.js")],
  },
  "Change it:": {
    put: ["Store a value in a lane", () => import("./put.js")],
    unset: ["Remove a variable", () => import("./unset.js")],
    bind: ["Let a variable's value go only to its hosts", () => import("./bind.js")],
    review: ["Decide on writes and lanes that wait for a person", () => import("./review.js")],
    history: ["List a lane's versions", () => import("./history.js")],
    rollback: ["Restore an earlier version as a new one", () => import("./rollback.js")],
    delete: ["Soft-delete a lane's current version", () => import("./delete.js")],
    undo: ["Revert the writes of one session, or one agent's recent ones", () => import("./undo.js")],
  },
  "Handle exposure:": {
    taint: ["Report or mark exposed secrets, without reading them", () => import("./taint.js")],
    scan: ["Look for the catalog's values in transcripts or files", () => import("./scan.js")],
    audit: ["Read the audit log", () => import("./audit.js")],
  },
  "Manage:": {
    init: ["Start a catalog", () => import("./init.js")],
    allow: ["Say that a value or a fixture is no secret", () => import("./allow.js")],
    catalog: ["Lint the catalog, add a lane or discover lanes", () => import("./catalog.js")],
    export: ["Seal lanes in a file, or put their values back into dotenv files", () => import("./export.js")],
    policy: ["Render, apply, verify or remove the store's policies", () => import("./policy.js")],
    hook: ["Answer a harness's pre-command event", () => import("./hook.js")],
    completion: ["Print shell completion for bash, zsh or fish", () => import("./completion.js")],
  },
};
