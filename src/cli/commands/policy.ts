import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { requirePerson } from "../../boundary/person-only.js";
import { applyRecords, planRecords } from "../../broker/policy/records.js";
import type { Context } from "../../context.js";
import { EXIT, WardenError } from "../../model/errors.js";
import { count } from "../../model/text.js";
import { writeAtomically } from "../../os/files.js";
import { which } from "../../os/which.js";
import { agentTokenCommand } from "../../stores/openbao/names.js";
import { applyPlan, objectionTo } from "../../stores/openbao/policy/apply.js";
import { type PlanOptions, planPolicies } from "../../stores/openbao/policy/plan.js";
import { renderPolicies } from "../../stores/openbao/policy/render.js";
import { OpenBaoStore } from "../../stores/openbao/store.js";
import { examples } from "./help.js";
import { differenceLines, planJson, reachLines } from "./policy-report.js";

export function define(command: Command, context: Context): void {
  command.addHelpText(
    "after",
    examples("warden policy apply --dry-run", "warden policy apply", "warden policy verify"),
  );
  command
    .command("render")
    .description("Print or write the catalog's policies and roles, offline")
    .argument("[name]", "only this policy")
    .option("--out <folder>", "write NAME.hcl and NAME.role.json files there")
    .addHelpText(
      "after",
      examples("warden policy render agent-high-risk-boundary", "warden policy render --out build/policies"),
    )
    .action((name: string | undefined, { out }: { out?: string }) => render(context, name, out));
  command
    .command("apply")
    .description("Write them to the server, and record each secret's risk and public fields (for people)")
    .option("--dry-run", "show the difference, and change nothing")
    .option("--force", "replace policies that warden did not write, and share another catalog's secrets")
    .option("--prune", "drop the denies of secrets that have left this catalog")
    .addHelpText("after", examples("warden policy apply --dry-run", "warden policy apply"))
    .action((options: ApplyOptions) => apply(context, options));
  command
    .command("verify")
    .description("Exit 9 if the server's policies or roles differ from the catalog")
    .addHelpText("after", examples("warden policy verify"))
    .action(() => verify(context));
}

interface ApplyOptions extends PlanOptions {
  dryRun?: true;
}

async function render(context: Context, only: string | undefined, folder: string | undefined): Promise<void> {
  const { io } = context;
  const { policies, roles } = renderPolicies(await context.catalog());
  if (only !== undefined && !policies.has(only)) {
    throw new WardenError(
      "usage",
      `this catalog has no policy ${only}`,
      `choose from ${[...policies.keys()].join(", ")}`,
    );
  }
  const chosen = <T>(all: Map<string, T>): [string, T][] =>
    [...all].filter(([name]) => name === (only ?? name));
  if (folder !== undefined) {
    const files = [
      ...chosen(policies).map(([name, text]) => [`${name}.hcl`, text] as const),
      ...chosen(roles).map(
        ([name, role]) => [`${name}.role.json`, `${JSON.stringify(role, null, 2)}\n`] as const,
      ),
    ];
    mkdirSync(folder, { recursive: true });
    for (const [file, text] of files)
      writeAtomically(join(folder, file), text, { mode: 0o644, durable: false });
    io.note(`wrote ${count(files.length, "file")} to ${folder}`);
  } else if (context.options.json) {
    io.json({ policies: Object.fromEntries(chosen(policies)), roles: Object.fromEntries(chosen(roles)) });
  } else if (only !== undefined) io.raw(policies.get(only) ?? "");
  else {
    for (const [name, text] of policies) io.raw(`# ---- policy ${name}\n${text}\n`);
    for (const [name, role] of roles)
      io.raw(`# ---- role auth/token/roles/${name}\n# ${JSON.stringify(role)}\n`);
  }
}

async function apply(context: Context, options: ApplyOptions): Promise<void> {
  requirePerson(context, "change the store's policies", "warden policy apply", { mode: "apply" });
  const { io, env, cwd } = context;
  const [catalog, store] = [await context.catalog(), await context.store()];
  // The local store has records, and no policies to plan.
  const server = store instanceof OpenBaoStore ? store : undefined;
  const plan = server && (await planPolicies(server.client, catalog, options));
  const records = await planRecords(store, catalog, plan?.othersPaths);
  const summaries = records.map(({ summary }) => summary);
  const lines = [...(plan ? differenceLines(plan) : []), ...summaries];
  if (!context.options.json)
    io.print(
      ...(lines.length > 0 ? lines : ["No changes: the store matches the catalog."]),
      ...(plan ? reachLines(plan) : []),
    );
  const objection = plan && !options.force ? objectionTo(plan, catalog) : undefined;
  if (objection) throw objection;

  if (options.dryRun) io.note("dry run: nothing was changed");
  else if (lines.length > 0) {
    if (plan) await applyPlan(server, catalog, plan, options);
    context.audit({ event: options.force ? "override" : "policy", mode: "apply", outcome: "ok" });
    await applyRecords(store, records, io);
  }
  const cli = ["bao", "vault"].find((program) => which(program, env, cwd));
  const commands = plan?.classes.map((agentClass) => agentTokenCommand(catalog, agentClass, cli)) ?? [];
  if (context.options.json)
    io.json({
      ...(plan && planJson(plan)),
      records: summaries,
      applied: !options.dryRun,
      token_commands: commands,
    });
  else if (plan && !options.dryRun)
    io.print(
      "",
      `Issue an agent's token${commands.length > 1 ? ", by its class," : ""} with:`,
      ...commands.map((line) => `  ${line}`),
    );
}

async function verify(context: Context): Promise<void> {
  const { io, options } = context;
  const store = await context.store();
  if (!(store instanceof OpenBaoStore))
    throw new WardenError(
      "usage",
      "the local store has no policies",
      "set `store: openbao` in the catalog to use a server",
    );
  const plan = await planPolicies(store.client, await context.catalog());
  const lines = differenceLines(plan);
  if (options.json) io.json(planJson(plan));
  else io.print(...(lines.length > 0 ? lines : ["The server's policies and roles match the catalog."]));
  if (lines.length === 0) return;
  process.exitCode = EXIT.finding;
  if (!options.json)
    io.note("the server differs from the catalog; a person closes the gap with `warden policy apply`");
}
