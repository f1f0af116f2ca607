import type { Cli } from "./cli.js";
import type { BuildProgram, Command } from "./command.js";

/** Declares a command's arguments, options, examples and action. */
interface CommandModule {
  define(command: Command, cli: Cli, buildProgram: BuildProgram): void;
}

type CommandEntry = readonly [summary: string, load: () => Promise<CommandModule>];

/** Every command by help heading. Only the one that is called gets loaded. */
export const COMMANDS: Readonly<Record<string, Readonly<Record<string, CommandEntry>>>> = {
  "Start here:": {
    import: [
      "Move the secrets of your dotenv files into the store",
      () => import("./commands/write/import.js"),
    ],
    run: [
      "Run a command with them, and mask its output",
      () => import("./commands/deliver/run.js"),
    ],
    session: [
      "Run an agent, and mask secrets on their way to its model",
      () => import("./commands/agents/session.js"),
    ],
    setup: [
      "Teach an agent to use warden, and block its direct reads",
      () => import("./commands/agents/setup.js"),
    ],
    set: [
      "Add or change a variable, or fill in those that are missing",
      () => import("./commands/write/set.js"),
    ],
    env: [
      "Export them to your own shell, direnv or editor",
      () => import("./commands/deliver/env.js"),
    ],
  },
  "Find and use a secret:": {
    list: ["List the lanes", () => import("./commands/lanes/list.js")],
    show: ["Describe a lane and how to use it", () => import("./commands/lanes/show.js")],
    find: ["Find the lane for a need", () => import("./commands/lanes/find.js")],
    access: [
      "Deliver a lane's secret without printing it",
      () => import("./commands/deliver/access.js"),
    ],
    request: ["Ask a person for a variable's value", () => import("./commands/write/request.js")],
    unwrap: [
      "Deliver the content of a wrapping token",
      () => import("./commands/deliver/unwrap.js"),
    ],
    fingerprint: [
      "Print the keyed fingerprint of the value on stdin",
      () => import("./commands/deliver/fingerprint.js"),
    ],
    check: [
      "Check that lanes work and the boundary is in force",
      () => import("./commands/oversee/check.js"),
    ],
  },
  "Change it:": {
    put: ["Store a value in a lane", () => import("./commands/write/put.js")],
    unset: ["Remove a variable", () => import("./commands/write/unset.js")],
    bind: ["Let a variable's value go only to its hosts", () => import("./commands/lanes/bind.js")],
    review: [
      "Decide on writes and lanes that wait for a person",
      () => import("./commands/write/review.js"),
    ],
    history: ["List a lane's versions", () => import("./commands/write/history.js")],
    rollback: [
      "Restore an earlier version as a new one",
      () => import("./commands/write/rollback.js"),
    ],
    delete: ["Soft-delete a lane's current version", () => import("./commands/write/delete.js")],
    undo: [
      "Revert the writes of one session, or one agent's recent ones",
      () => import("./commands/write/undo.js"),
    ],
  },
  "Handle exposure:": {
    taint: [
      "Report or mark exposed secrets, without reading them",
      () => import("./commands/oversee/taint.js"),
    ],
    scan: [
      "Look for the catalog's values in transcripts or files",
      () => import("./commands/oversee/scan.js"),
    ],
    audit: ["Read the audit log", () => import("./commands/oversee/audit.js")],
  },
  "Manage:": {
    init: ["Start a catalog", () => import("./commands/lanes/init.js")],
    allow: [
      "Say that a value or a fixture is no secret",
      () => import("./commands/oversee/allow.js"),
    ],
    catalog: [
      "Lint the catalog, add a lane or discover lanes",
      () => import("./commands/lanes/catalog.js"),
    ],
    export: [
      "Seal lanes in a file, or put their values back into dotenv files",
      () => import("./commands/deliver/export.js"),
    ],
    policy: [
      "Render, apply, verify or remove the store's policies",
      () => import("./commands/oversee/policy.js"),
    ],
    hook: ["Answer a harness's pre-command event", () => import("./commands/agents/hook.js")],
    completion: [
      "Print shell completion for bash, zsh or fish",
      () => import("./commands/completion.js"),
    ],
  },
};
