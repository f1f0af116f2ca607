import { EXIT, explain } from "../model/errors.js";
import type { Env } from "../os/folders.js";
import { Cli } from "./cli.js";

/** A command reports a status of its own in `process.exitCode`, and a failure by throwing. */
export function main(buildCache: string): void {
  // Node's debug log would print request headers and the child's environment, and writes only this way.
  if (process.env.NODE_DEBUG) process.stderr.write = () => true;
  // NODE_OPTIONS=--inspect is meant for the command. On warden it would take the port, and show the values.
  if (`${process.env.NODE_OPTIONS ?? ""} ${process.execArgv.join()}`.includes("--inspect"))
    process.getBuiltinModule("node:inspector").close();
  const args = process.argv.slice(2);
  const [name, harness = "-"] = args;
  // The hook runs before each of an agent's tool calls, and has no options to parse.
  const isHook = name === "hook" && args.length === 2 && !harness.startsWith("-");
  // Harnesses take exit 2 as a denial, and most take any other failure as a pass.
  if (isHook) process.once("exit", (code) => (process.exitCode = code && 2));
  const cli = new Cli(process.env.DEBUG ? withoutDebugLogs() : process.env, buildCache);
  const fail = (error: unknown): void => {
    const failure = explain(error);
    cli.io.error(failure, cli.json);
    process.exitCode = EXIT[failure.code];
  };
  // Node's own report would print the error's properties, and with them perhaps a request.
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  const work = async (): Promise<void> => {
    if (isHook) return (await import("./commands/agents/hook.js")).runHook(cli, harness);
    if (name === "mask-background")
      return (await import("./delivery/background.js")).maskBackground(cli);
    return (await import("./start.js")).start(cli, args);
  };
  // Exit at once: all output is written by now, and Node's own teardown would cost milliseconds.
  void work()
    .catch(fail)
    .then(() => process.nextTick(() => process.exit()));
}

/** Libraries that see DEBUG print whole requests. Returns the environment as it was, which commands still get. */
function withoutDebugLogs(): Env {
  const env = { ...process.env };
  delete process.env.DEBUG;
  return env;
}
