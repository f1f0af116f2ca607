// The caller's side of a delivery: it asks the broker, then runs the command or writes what was granted.
import type { DeliveryEnd, Permit } from "../../broker/access/deliver.js";
import type { Delivery } from "../../model/delivery.js";
import { hasCode, toError, toFailure, usageError } from "../../model/errors.js";
import { realPath } from "../../os/paths.js";
import { whyNotFound } from "../../os/which.js";
import type { Cli } from "../cli.js";
import { EXPORTED } from "./exported.js";
import { withoutOverridden } from "./overridden.js";
import { type DeliveryOptions, askedDelivery, type AskedDelivery } from "./request.js";

export async function deliver(
  cli: Cli,
  options: DeliveryOptions,
  askPermit: (delivery: Delivery) => Promise<Permit>,
  readInput?: () => Promise<Buffer>,
): Promise<void> {
  const request = await askedDelivery(cli, options);
  await carryOut(cli, request, await askPermit(request.delivery), readInput);
}

export async function carryOut(
  cli: Cli,
  { delivery, target, exported = new Map() }: AskedDelivery,
  { id, isLeased, refusesTrackedFile, dotenvFiles = [] }: Permit,
  readInput?: () => Promise<Buffer>,
): Promise<void> {
  const interruption = isLeased ? (await import("./leases.js")).catchInterruption() : undefined;
  let end: DeliveryEnd = { outcome: "over" };
  try {
    if (target?.kind === "file") {
      if (dotenvFiles.some(({ file }) => realPath(file) === target.file)) {
        const hint =
          "put the values back among its settings with `warden export --dotenv`, or name another file";
        throw usageError(
          `the lane stands for ${target.file}, and --out would replace all of that file`,
          hint,
        );
      }
      const tracked = refusesTrackedFile ? await target.trackedByGit() : "no";
      if (tracked !== "no") {
        // The broker logs the refusal, and answers this end with it.
        end = { outcome: tracked === "unknown" ? "git-cannot-tell" : "git-would-track" };
        return;
      }
      target.check();
    }
    if (delivery.mode === "exec" && delivery.program === undefined) {
      const [typed = ""] = cli.childCommand;
      const { startFailure } = await import("../../child/start-failure.js");
      const failure = startFailure(typed, whyNotFound(typed, cli.env, cli.cwd()));
      throw readInput
        ? toError({ ...toFailure(failure), hint: `${failure.hint}; the token is not spent` })
        : failure;
    }
    const collecting = cli.ask("collect", { id, input: await readInput?.() });
    // Wait until the request has been sent, then load the code for --exec while the store answers.
    if (delivery.mode === "exec")
      setImmediate(() =>
        setImmediate(() => void import("./exec.js").then(({ prepareToRun }) => prepareToRun())),
      );
    const grant = await (interruption?.race(collecting) ?? collecting);
    if (!grant) return;
    if (grant.mode === "exec") {
      // What was exported for one mode must not reach a command in another.
      if (dotenvFiles.length > 0 && exported.size > 0) cli.forget([...exported.keys(), EXPORTED]);
      const env = withoutOverridden(cli, grant.env, dotenvFiles);
      await (await import("./exec.js")).runWithGrant(cli, id, { ...grant, env });
    } else {
      if (grant.mode === "env" && delivery.mode === "env") {
        const env = withoutOverridden(cli, grant.env, dotenvFiles);
        const { printEnv } = await import("./print-env.js");
        printEnv(cli, env, delivery.format, exported);
      }
      (await import("./hand-over.js")).handOver(cli, grant, target);
      end = { outcome: "handed-over" };
    }
  } catch (error) {
    if (hasCode(error, "not-found", "not-executable")) end = { outcome: error.code };
    throw error;
  } finally {
    await cli.ask("endDelivery", { id, ...end }).catch((error: unknown) => {
      // A command can outlast the session that it began in, and its status still counts.
      if (!hasCode(error, "unreachable") || end.outcome.startsWith("git-")) throw error;
      if (isLeased) cli.io.note(`warning: the lease lasts until it expires: ${error.message}`);
    });
    interruption?.stop();
  }
}
