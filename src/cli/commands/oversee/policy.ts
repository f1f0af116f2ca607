import { join } from "node:path";
import type { Applied, ApplyRequest } from "../../../broker/policy/policy.js";
import { EXIT, toError, usageError, WardenError } from "../../../model/errors.js";
import { count } from "../../../text/text.js";
import { makeFolder, writeAtomically } from "../../../os/files.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import {
  differenceLines,
  formerNameLines,
  planJson,
  reachLines,
  revocationLines,
  section,
} from "../../report/policy.js";

export function define(command: Command, cli: Cli): void {
  command.examples("warden policy apply --dry-run", "warden policy apply", "warden policy verify");
  command
    .command("render")
    .description("Print or write the catalog's policies and roles, offline")
    .argument("[name]", "only this policy")
    .option("--out <folder>", "write NAME.hcl and NAME.role.json files there")
    .examples(
      "warden policy render agent-high-risk-boundary",
      "warden policy render --out build/policies",
    )
    .action((name: string | undefined, { out }: { out?: string }) => render(cli, name, out));
  command
    .command("apply")
    .description(
      "Write them to the server, and have the store remember each secret's limits (for people)",
    )
    .option("--dry-run", "show the difference, and change nothing")
    .option(
      "--force",
      "loosen limits without asking, replace policies that warden did not write, and share another catalog's secrets",
    )
    .option("--prune", "drop the denies of secrets that have left this catalog")
    .examples("warden policy apply --dry-run", "warden policy apply")
    .action((options: ApplyRequest) => change(cli, "applyPolicies", options));
  command
    .command("remove")
    .description("Retire the catalog: remove its policies and roles (for people)")
    .option("--name <name>", "those of the catalog with this name, such as this one's former name")
    .option("--prune", "also drop its secrets' denies and limits, which otherwise stay")
    .option("--force", "with --prune, do not ask")
    .option("--dry-run", "show what would go, and change nothing")
    .examples("warden policy remove --dry-run")
    .action((options: ApplyRequest) => change(cli, "removePolicies", options));
  command
    .command("verify")
    .description("Exit 9 if the server's policies, roles or limits differ from the catalog")
    .examples("warden policy verify")
    .action(() => verify(cli));
}

async function render(
  cli: Cli,
  only: string | undefined,
  folder: string | undefined,
): Promise<void> {
  const { io } = cli;
  const all = await cli.ask("renderPolicies", null);
  const chosen = <T>(byName: Record<string, T>): [string, T][] =>
    Object.entries(byName).filter(([name]) => name === (only ?? name));
  const policies = chosen(all.policies);
  const roles = chosen(all.roles);
  if (only !== undefined && policies.length === 0) {
    const hint = `choose from ${Object.keys(all.policies).join(", ")}`;
    throw usageError(`this catalog has no policy ${only}`, hint);
  }
  if (folder !== undefined) {
    const files = [
      ...policies.map(([name, text]) => [`${name}.hcl`, text] as const),
      ...roles.map(
        ([name, role]) => [`${name}.role.json`, `${JSON.stringify(role, null, 2)}\n`] as const,
      ),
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

async function change(
  cli: Cli,
  operation: "applyPolicies" | "removePolicies",
  options: ApplyRequest,
): Promise<void> {
  const { io } = cli;
  let accepted: string[] | undefined;
  if (cli.canPrompt && !options.force && !options.dryRun) {
    const planned = await cli.ask(operation, { ...options, dryRun: true });
    if (planned.loosenings.length > 0 && !planned.failure) {
      io.note("this would loosen what the store remembers:", ...planned.loosenings);
      if (!(await cli.confirm("Loosen these limits?")))
        throw new WardenError(
          "guard",
          "nothing was changed",
          "bring the catalog up to date, then run this again",
        );
      accepted = planned.loosenings;
    }
  }
  const applied = await cli.ask(operation, { ...options, accepted });
  const { plan, records, loosenings, agentPolicies, failure } = applied;
  const whyNone =
    operation === "applyPolicies"
      ? "the store matches the catalog"
      : "the store has no policy of this catalog";
  if (!cli.json) io.print(...planLines(applied, whyNone));
  if (failure) throw toError(failure);
  if (options.dryRun) io.note("dry run: nothing was changed");
  if (cli.json)
    io.json({
      ...(plan && planJson(plan)),
      records,
      loosenings,
      applied: !options.dryRun,
      agent_policies: agentPolicies,
    });
  else if (plan && !options.dryRun)
    io.print(
      ...revocationLines(plan),
      ...section(
        `A person's agent runs in \`warden session\`. An unattended one logs in with these policies${agentPolicies.length > 1 ? ", by its class" : ""}:`,
        agentPolicies.map((names) => `token_policies=${names.join(",")}`),
      ),
    );
}

function planLines({ plan, records, loosenings }: Applied, whyNone: string): string[] {
  const lines = [...(plan ? differenceLines(plan) : []), ...records];
  return [
    ...(lines.length > 0 ? lines : [`No changes: ${whyNone}.`]),
    ...(plan ? [...reachLines(plan), ...formerNameLines(plan)] : []),
    ...section("This loosens:", loosenings),
  ];
}

async function verify(cli: Cli): Promise<void> {
  const { io, json } = cli;
  const { plan, records } = await cli.ask("verifyPolicies", null);
  const differences = [...differenceLines(plan), ...records];
  const lines = [...differences, ...formerNameLines(plan)];
  if (json) io.json({ ...planJson(plan), records });
  else
    io.print(
      ...(lines.length > 0 ? lines : ["The server's policies and roles match the catalog."]),
    );
  if (lines.length > 0) process.exitCode = EXIT.finding;
  if (!json && differences.length > 0)
    io.note(
      "the server differs from the catalog; a person closes the gap with `warden policy apply`",
    );
}
