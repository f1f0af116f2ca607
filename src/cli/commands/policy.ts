import { join } from "node:path";
import type { ApplyRequest } from "../../broker/policy/policy.js";
import { EXIT, toError, usageError } from "../../model/errors.js";
import { count } from "../../model/text.js";
import { makeFolder, writeAtomically } from "../../os/files.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";
import { differenceLines, planJson, reachLines } from "./policy-report.js";

export function define(command: Command, cli: Cli): void {
  command.examples("warden policy apply --dry-run", "warden policy apply", "warden policy verify");
  command
    .command("render")
    .description("Print or write the catalog's policies and roles, offline")
    .argument("[name]", "only this policy")
    .option("--out <folder>", "write NAME.hcl and NAME.role.json files there")
    .examples("warden policy render agent-high-risk-boundary", "warden policy render --out build/policies")
    .action((name: string | undefined, { out }: { out?: string }) => render(cli, name, out));
  command
    .command("apply")
    .description("Write them to the server, and record each secret's risk and public fields (for people)")
    .option("--dry-run", "show the difference, and change nothing")
    .option("--force", "replace policies that warden did not write, and share another catalog's secrets")
    .option("--prune", "drop the denies of secrets that have left this catalog")
    .examples("warden policy apply --dry-run", "warden policy apply")
    .action((options: ApplyRequest) => apply(cli, options));
  command
    .command("verify")
    .description("Exit 9 if the server's policies or roles differ from the catalog")
    .examples("warden policy verify")
    .action(() => verify(cli));
}

async function render(cli: Cli, only: string | undefined, folder: string | undefined): Promise<void> {
  const { io } = cli;
  const all = await cli.ask("renderPolicies", null);
  const chosen = <T>(byName: Record<string, T>): [string, T][] =>
    Object.entries(byName).filter(([name]) => name === (only ?? name));
  const [policies, roles] = [chosen(all.policies), chosen(all.roles)];
  if (only !== undefined && policies.length === 0) {
    const hint = `choose from ${Object.keys(all.policies).join(", ")}`;
    throw usageError(`this catalog has no policy ${only}`, hint);
  }
  if (folder !== undefined) {
    const files = [
      ...policies.map(([name, text]) => [`${name}.hcl`, text] as const),
      ...roles.map(([name, role]) => [`${name}.role.json`, `${JSON.stringify(role, null, 2)}\n`] as const),
    ];
    makeFolder(folder, 0o777);
    for (const [file, text] of files)
      writeAtomically(join(folder, file), text, { mode: 0o644, durable: false });
    io.note(`wrote ${count(files.length, "file")} to ${folder}`);
  } else if (cli.json) {
    io.json({ policies: Object.fromEntries(policies), roles: Object.fromEntries(roles) });
  } else if (only !== undefined) io.raw(all.policies[only] ?? "");
  else {
    for (const [name, text] of policies) io.raw(`# ---- policy ${name}\n${text}\n`);
    for (const [name, role] of roles)
      io.raw(`# ---- role auth/token/roles/${name}\n# ${JSON.stringify(role)}\n`);
  }
}

async function apply(cli: Cli, options: ApplyRequest): Promise<void> {
  const { io } = cli;
  const { plan, records, tokenCommands: commands, failure } = await cli.ask("applyPolicies", options);
  const lines = [...(plan ? differenceLines(plan) : []), ...records];
  if (!cli.json)
    io.print(
      ...(lines.length > 0 ? lines : ["No changes: the store matches the catalog."]),
      ...(plan ? reachLines(plan) : []),
    );
  if (failure) throw toError(failure);
  if (options.dryRun) io.note("dry run: nothing was changed");
  if (cli.json)
    io.json({ ...(plan && planJson(plan)), records, applied: !options.dryRun, token_commands: commands });
  else if (plan && !options.dryRun)
    io.print(
      "",
      `Issue an agent's token${commands.length > 1 ? ", by its class," : ""} with:`,
      ...commands.map((line) => `  ${line}`),
    );
}

async function verify(cli: Cli): Promise<void> {
  const { io, json } = cli;
  const plan = await cli.ask("verifyPolicies", null);
  const lines = differenceLines(plan);
  if (json) io.json(planJson(plan));
  else io.print(...(lines.length > 0 ? lines : ["The server's policies and roles match the catalog."]));
  if (lines.length === 0) return;
  process.exitCode = EXIT.finding;
  if (!json)
    io.note("the server differs from the catalog; a person closes the gap with `warden policy apply`");
}
