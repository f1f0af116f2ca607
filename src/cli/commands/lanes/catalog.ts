import { Option } from "commander";
import type { Addition } from "../../../broker/lanes/add.js";
import type { DiscoverRequest } from "../../../broker/lanes/discover.js";
import { EXIT } from "../../../model/errors.js";
import { count } from "../../../text/text.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { type AddFlags, entryFromFlags } from "../../input/catalog-flags.js";

export function define(command: Command, cli: Cli): void {
  command.examples(
    "warden catalog lint",
    "warden catalog add --help",
    "warden catalog discover secret",
  );

  command
    .command("lint")
    .description("Find pasted secrets, mixed risks, missing owners and what is overdue (exit 9)")
    .examples("warden catalog lint", "warden catalog lint --json")
    .action(() => lint(cli));

  command
    .command("add")
    .description("Add a lane, unless one like it exists")
    .requiredOption("--id <id>", "the lane's name")
    .option("--title <text>", "what the secret is for")
    .option("--keywords <words...>", "other words to find it by")
    .option("--owner <name>", "the team or person to ask")
    .option("--risk <risk>", "high (default) or low; an agent's lane is always high")
    .option("--mount <mount>", "default: secret")
    .option("--path <path>", "the secret's path on the mount")
    .option("--engine <engine>", "kv2 (default), kv1 or dynamic")
    .option("--env <VAR=field...>", "deliver a field in a variable")
    .option("--files <VAR=field...>", "deliver a field as a temporary file")
    .option("--public <fields...>", "fields that are not secret; only a person may name them")
    .option("--commands <programs...>", "the only programs an agent may start with it")
    .option("--agents <classes...>", 'the agent classes that may use it; "" for none')
    .option("--writes <policy>", "a write policy narrower than the catalog's")
    .option("--route <pointer>", "where to go instead, for a secret that warden does not serve")
    .option("--interim-owner <name>", "serve it for now on this owner's behalf")
    .option("--interim-until <date>", "when that ends, as 2030-01-31")
    .option("--draft", "add it as a draft")
    .option("--force", "skip the novelty gate; audited")
    .addOption(new Option("--keyword <words...>").hideHelp())
    .examples(
      'warden catalog add --id npm-publish --title "Publishes our packages" --path ci/npm --env NPM_TOKEN=token',
      'warden catalog add --id vpn --title "VPN profile" --owner it --route https://wiki.example.com/vpn',
    )
    .action((flags: AddFlags) => add(cli, flags));

  command
    .command("discover")
    .description("Draft lanes for the secrets on a KV v2 mount, reading no value")
    .argument("<mount>")
    .option("--prefix <folder>", "only the secrets under this folder")
    .option("--owner <name>", "the owner of the new lanes")
    .option("--dry-run", "print the lanes and change nothing")
    .option("--check", "change nothing, and exit 9 if a secret has no lane")
    .examples(
      "warden catalog discover secret --dry-run",
      "warden catalog discover secret --prefix ci --owner platform",
    )
    .action((mount: string, { check, ...options }: { check?: true }) =>
      (check ? checkCoverage : discover)(cli, { ...options, mount }),
    );
}

async function lint(cli: Cli): Promise<void> {
  const { file, findings } = await cli.ask("lint", null);
  if (cli.json) cli.io.json(findings);
  else if (findings.length === 0) cli.io.note(`no findings in ${file}`);
  else
    cli.io.print(
      ...findings.map(({ line, rule, message }) => `${file}:${line}: ${rule}: ${message}`),
    );
  if (findings.length > 0) process.exitCode = EXIT.finding;
}

async function add(cli: Cli, flags: AddFlags): Promise<void> {
  const { io } = cli;
  const addition = await cli.ask("addLane", {
    entry: entryFromFlags(flags),
    force: flags.force === true,
  });
  const { verdict, similarity, nearest, lane, next, waits, remarks, failure } = addition;
  const created = verdict !== "duplicate";
  if (cli.json)
    io.json({
      verdict,
      similarity,
      nearest,
      id: lane.id,
      created,
      status: lane.status ?? "published",
    });
  else io.print(summary(addition, flags), `  ${next}`);
  if (failure) io.note(`warning: the lane was not compared with the others: ${failure}`);
  for (const remark of remarks) io.note(remark);
  if (waits) process.exitCode = EXIT.queued;
}

function summary({ verdict, similarity, nearest, lane }: Addition, { force }: AddFlags): string {
  if (verdict === "duplicate")
    return `duplicate: ${lane.id} already covers this, so nothing was created`;
  const added = `added ${lane.id}${lane.status === "draft" ? " as a draft" : ""}`;
  if (force) return `${added}, without the novelty gate`;
  if (verdict !== "overlap") return added;
  return `overlap: ${added}; it is like ${nearest.join(", ")} (similarity ${similarity ?? 0})`;
}

async function checkCoverage(cli: Cli, options: DiscoverRequest): Promise<void> {
  const { io } = cli;
  const result = await cli.ask("coverage", options);
  const { uncovered, known, skipped } = result;
  if (cli.json) io.json(result);
  else io.print(...uncovered.map((path) => `${path}: no lane`));
  for (const { path, reason } of skipped) io.note(`could not look into ${path}: ${reason}`);
  if (uncovered.length + skipped.length > 0) process.exitCode = EXIT.finding;
  io.note(
    uncovered.length > 0
      ? `${count(uncovered.length, "secret")} without a lane, and so outside the boundary; run this without --check, then \`warden policy apply\``
      : `${count(known, "secret")} listed, each with a lane`,
  );
}

async function discover(cli: Cli, options: DiscoverRequest): Promise<void> {
  const { io } = cli;
  const result = await cli.ask("discover", options);
  const { drafted, known, skipped } = result;
  if (cli.json) io.json(result);
  else if (drafted.length > 0)
    io.table(
      ["LANE", "PATH", "PROVIDES"],
      drafted.map(({ id, path, env }) => [id, path, Object.keys(env).join(",")]),
    );
  for (const { path, reason } of skipped) io.note(`skipped ${path}: ${reason}`);
  io.note(
    `${options.dryRun ? "would draft" : "drafted"} ${count(drafted.length, "lane")}; ${count(known, "secret")} had one already`,
  );
  if (drafted.length + known + skipped.length === 0)
    io.note("nothing is listed there: check the name, and that the mount is KV v2");
  if (drafted.length === 0 || options.dryRun) return;
  io.note(
    "each has `agents: []`, so no agent is granted it. A person edits `agents`, then runs:",
    "warden review approve --prefix PREFIX",
    "warden policy apply",
  );
}
