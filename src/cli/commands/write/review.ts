import { setTimeout as sleep } from "node:timers/promises";
import { Option } from "commander";
import type { Decision } from "../../../broker/review/decide.js";
import type { Measure, ReviewSummary } from "../../../broker/review/describe.js";
import type { Verb } from "../../../broker/review/review.js";
import { describeAuthor } from "../../../model/history/authors.js";
import { formatAge, parseDuration } from "../../../model/duration.js";
import { EXIT, hasCode, toError, usageError } from "../../../model/errors.js";
import { count } from "../../../text/text.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { RULE_HELP } from "../../report/write.js";

const VERBS: Record<Verb, string> = {
  approve: "Apply writes, or publish draft lanes (for people)",
  reject: "Turn down writes, or remove draft lanes (for people)",
  renew: "Propose a write again, against the current version (for people)",
};

export function define(command: Command, cli: Cli): void {
  command
    .remark(RULE_HELP)
    .examples(
      "warden review list",
      "warden review show w-1f0c9a7b42",
      "warden review approve w-1f0c9a7b42",
      "warden review approve --prefix team/",
    );
  command
    .command("list")
    .description("List the writes and draft lanes that wait")
    .option("--prefix <text>", "only lanes whose id starts with this")
    .option(
      "--all",
      "include writes for lanes that this catalog does not have, and rejected values that are kept",
    )
    .examples("warden review list")
    .action((options: { prefix?: string; all?: true }) => list(cli, options));
  command
    .command("show")
    .description("Show who, why and what would change, or what was decided; never a secret")
    .argument("<id>")
    .examples("warden review show w-1f0c9a7b42")
    .action((id: string) => show(cli, id));
  for (const [verb, summary] of Object.entries(VERBS) as [Verb, string][]) {
    const subcommand = command.command(verb).description(summary).argument("[ids...]");
    if (verb !== "renew")
      subcommand.option("--prefix <text>", "every draft lane whose id starts with this");
    if (verb === "reject")
      subcommand
        .option("--message <text>", "the reason, which whoever asked sees in `warden review show`")
        .addOption(new Option("--reason <text>", "the same").conflicts("message"))
        .option("--revoked", "destroy a value that was already issued, now that it is revoked");
    subcommand
      .examples(`warden review ${verb} w-1f0c9a7b42`)
      .action((ids: string[], options: DecisionOptions) => runDecision(cli, verb, ids, options));
  }
  command
    .command("watch")
    .description("Print each new request, and hand it to your `notify` command (for people)")
    .option("--every <duration>", "how often to look", "30s")
    .option("--once", "look once, as from cron")
    .examples("warden review watch --once")
    .action((options: { every: string; once?: true }) => watch(cli, options));
}

interface DecisionOptions {
  prefix?: string;
  message?: string;
  reason?: string;
  revoked?: true;
}

async function watch(cli: Cli, { every, once }: { every: string; once?: true }): Promise<void> {
  const seconds = Math.min(parseDuration(every, "--every"), 86_400);
  for (let isFirst = true; ; isFirst = false) {
    try {
      for (const item of await cli.ask("announceReviews", null)) {
        if (cli.json) cli.io.raw(`${JSON.stringify(item)}\n`);
        else
          cli.io.print(
            [item.id, item.lane ?? "-", item.action, proposer(item), item.message ?? ""].join("  "),
          );
      }
    } catch (error) {
      // Keep watching through an outage, as when a laptop wakes or changes networks.
      if (isFirst || !hasCode(error, "unreachable")) throw error;
      cli.io.note(`warning: ${error.message}`);
    }
    if (once) return;
    await sleep(seconds * 1000);
  }
}

const proposer = ({ agent, by_agent }: ReviewSummary): string =>
  describeAuthor({ by: agent ?? "-", agent: by_agent === true });

async function list(
  cli: Cli,
  { prefix = "", all }: { prefix?: string; all?: true },
): Promise<void> {
  const { io, json } = cli;
  const { items, others, failure } = await cli.ask("listReviews", null);
  const shown = (all ? [...items, ...others] : items).filter(({ lane }) =>
    (lane ?? "").startsWith(prefix),
  );
  if (failure && shown.length === 0) throw toError(failure);
  const row = (item: ReviewSummary): string[] => [
    item.id,
    item.lane ?? "-",
    item.rejected ? "rejected" : item.action,
    proposer(item),
    item.at === null ? "-" : formatAge(item.at),
    item.message ?? "",
  ];
  if (json) io.json(shown);
  else if (shown.length > 0)
    io.table(["ID", "LANE", "ACTION", "BY", "AGE", "MESSAGE"], shown.map(row));
  else io.note("nothing waits for review");
  if (!all && !json && others.length > 0)
    io.note(
      `--all adds ${count(others.length, "write")}: for no lane of this catalog, or rejected and kept`,
    );
  if (failure) throw toError(failure);
}

async function show(cli: Cli, asked: string): Promise<void> {
  const { io } = cli;
  const { facts, ...details } = await cli.ask("showReview", { id: asked });
  if (cli.json) {
    io.json({ ...details, ...facts });
    return;
  }
  const { id, lane, action, at, message, reason, fields, warnings } = details;
  const by = proposer(details);
  const entries = Object.entries<unknown>({
    id,
    lane,
    action,
    by,
    at,
    message,
    waits_because: reason,
    ...facts,
  });
  const textOf = (fact: unknown): string => {
    if (Array.isArray(fact)) return fact.join(", ") || "none";
    return typeof fact === "string" ? fact : JSON.stringify(fact);
  };
  io.table(
    [],
    entries.flatMap(([name, fact]) =>
      fact === undefined || fact === null ? [] : [[name.replaceAll("_", " "), textOf(fact)]],
    ),
  );
  if (fields.length > 0) {
    const cell = (measure: Measure | null): string =>
      measure
        ? (measure.value ?? `${count(measure.bytes, "byte")}, ${measure.fingerprint}`)
        : "absent";
    io.print("");
    io.table(
      ["FIELD", "BEFORE", "AFTER"],
      fields.map(({ field, before, after }) => [field, cell(before), cell(after)]),
    );
  }
  io.print(...warnings.map((warning) => `warning: ${warning}`));
}

async function runDecision(
  cli: Cli,
  verb: Verb,
  ids: string[],
  options: DecisionOptions,
): Promise<void> {
  const { prefix, message, reason = message, revoked } = options;
  const { io, json } = cli;
  if (ids.length === 0 && prefix === undefined)
    throw usageError(`name what to ${verb}`, "see the ids with `warden review list`");
  const { results, needsPolicies } = await cli.ask("decideReviews", {
    verb,
    ids,
    prefix,
    reason,
    revoked,
  });
  const decisions: Decision[] = [];
  for (const result of results) {
    if ("code" in result) {
      io.error(result, json);
      process.exitCode ??= EXIT[result.code];
      continue;
    }
    decisions.push(result);
    const { id, lane, status, detail } = result;
    if (!json)
      io.print(`${id}${lane === null || lane === id ? "" : ` (${lane})`}: ${status}; ${detail}`);
  }
  if (json) io.json(decisions);
  if (decisions.some(({ status }) => status === "waiting")) process.exitCode ??= EXIT.queued;
  if (needsPolicies)
    io.note("run `warden policy apply`, so that the store grants the new lanes to agents");
}
