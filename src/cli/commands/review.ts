import type { Command } from "commander";
import { requirePerson } from "../../boundary/person-only.js";
import type { Decision } from "../../broker/review/decide.js";
import { describeDraft, describeProposal, type Measure, type Summary } from "../../broker/review/describe.js";
import { type Draft, listDrafts } from "../../broker/review/drafts.js";
import { decideAll, findReviews, isDraft, listReviews, type Verb } from "../../broker/review/review.js";
import type { Waiting } from "../../broker/review/waiting.js";
import type { Context } from "../../context.js";
import { describeAuthor } from "../../model/authors.js";
import { formatAge } from "../../model/duration.js";
import { EXIT, WardenError } from "../../model/errors.js";
import { count, shellWord } from "../../model/text.js";
import { examples } from "./help.js";
import { RULE_HELP } from "./write-reply.js";

const VERBS: Record<Verb, string> = {
  approve: "Apply writes, or publish draft lanes (for people)",
  reject: "Destroy proposed values, or remove draft lanes (for people)",
  renew: "Propose a write again, against the current version (for people)",
};

export function define(command: Command, context: Context): void {
  command.addHelpText(
    "after",
    RULE_HELP +
      examples(
        "warden review list",
        "warden review show w-1f0c9a7b42",
        "warden review approve w-1f0c9a7b42",
        "warden review approve --prefix team/",
      ),
  );
  command
    .command("list")
    .description("List the writes and draft lanes that wait")
    .option("--prefix <text>", "only lanes whose id starts with this")
    .option("--all", "include writes for lanes that this catalog does not have")
    .addHelpText("after", examples("warden review list"))
    .action((options: { prefix?: string; all?: true }) => list(context, options));
  command
    .command("show")
    .description("Show who, why and what would change, never a value")
    .argument("<id>")
    .addHelpText("after", examples("warden review show w-1f0c9a7b42"))
    .action(async (id: string) => {
      for (const review of await findReviews(context, [id])) await show(context, review);
    });
  for (const [verb, summary] of Object.entries(VERBS) as [Verb, string][]) {
    const subcommand = command.command(verb).description(summary).argument("[ids...]");
    if (verb !== "renew") subcommand.option("--prefix <text>", "every draft lane whose id starts with this");
    subcommand
      .addHelpText("after", examples(`warden review ${verb} w-1f0c9a7b42`))
      .action((ids: string[], { prefix }: { prefix?: string }) => decide(context, verb, ids, prefix));
  }
}

const proposer = ({ agent, by_agent }: Summary): string =>
  describeAuthor({ by: agent ?? "-", agent: by_agent === true });

async function list(context: Context, { prefix = "", all }: { prefix?: string; all?: true }): Promise<void> {
  const { io, options } = context;
  const { items, others, failure } = await listReviews(context);
  const shown = (all ? [...items, ...others] : items).filter(({ lane }) => (lane ?? "").startsWith(prefix));
  if (failure && shown.length === 0) throw failure;
  const row = (item: Summary): string[] => [
    item.id,
    item.lane ?? "-",
    item.action,
    proposer(item),
    item.at === null ? "-" : formatAge(item.at),
    item.message ?? "",
  ];
  if (options.json) io.json(shown);
  else if (shown.length > 0) io.table(["ID", "LANE", "ACTION", "BY", "AGE", "MESSAGE"], shown.map(row));
  else io.note("nothing waits for review");
  if (!all && !options.json && others.length > 0)
    io.note(`--all adds ${count(others.length, "write")} for no lane of this catalog`);
  if (failure) throw failure;
}

async function show(context: Context, review: Draft | Waiting): Promise<void> {
  const { io } = context;

  const { facts, ...details } = isDraft(review)
    ? describeDraft(review)
    : await describeProposal(context, review);
  if (context.options.json) {
    io.json({ ...details, ...facts });
    return;
  }
  const { id, lane, action, at, message, reason, fields, warnings } = details;
  const entries = Object.entries<unknown>({
    id,
    lane,
    action,
    by: proposer(details),
    at,
    message,
    waits_because: reason,
    ...facts,
  });
  const textOf = (fact: unknown): string =>
    typeof fact === "string" ? fact : Array.isArray(fact) ? fact.join(", ") || "none" : JSON.stringify(fact);
  io.table(
    [],
    entries.flatMap(([name, fact]) =>
      fact === undefined || fact === null ? [] : [[name.replaceAll("_", " "), textOf(fact)]],
    ),
  );
  if (fields.length > 0) {
    const cell = (measure: Measure | null): string =>
      measure ? `${count(measure.bytes, "byte")}, ${measure.fingerprint}` : "absent";
    io.print("");
    io.table(
      ["FIELD", "BEFORE", "AFTER"],
      fields.map(({ field, before, after }) => [field, cell(before), cell(after)]),
    );
  }
  io.print(...warnings.map((warning) => `warning: ${warning}`));
}

async function decide(
  context: Context,
  verb: Verb,
  named: string[],
  prefix: string | undefined,
): Promise<void> {
  const { io, options } = context;
  const words = [...named, ...(prefix === undefined ? [] : ["--prefix", prefix])];
  if (words.length === 0)
    throw new WardenError("usage", `name what to ${verb}`, "see the ids with `warden review list`");
  requirePerson(
    context,
    `${verb} what waits for review`,
    `warden review ${verb} ${words.map(shellWord).join(" ")}`,
    { mode: verb, proposal: named[0] },
  );
  const catalog = await context.catalog();
  const matching = listDrafts(catalog).flatMap(({ id }) =>
    prefix !== undefined && id.startsWith(prefix) ? id : [],
  );
  if (prefix !== undefined && matching.length === 0)
    throw new WardenError(
      "missing",
      "no draft lane has that prefix",
      "see `warden review list`; a write is decided by its id",
    );

  const decisions: Decision[] = [];
  for await (const result of decideAll(context, verb, [...named, ...matching])) {
    if (result instanceof WardenError) {
      io.error(result, options.json === true);
      process.exitCode ??= EXIT[result.code];
      continue;
    }
    decisions.push(result);
    const { id, lane, status, detail } = result;
    if (!options.json)
      io.print(`${id}${lane === null || lane === id ? "" : ` (${lane})`}: ${status}; ${detail}`);
  }
  if (options.json) io.json(decisions);
  if (decisions.some(({ status }) => status === "waiting")) process.exitCode ??= EXIT.queued;
  if (catalog.store === "openbao" && decisions.some(({ status }) => status === "published"))
    io.note("run `warden policy apply`, so that the store grants the new lanes to agents");
}
