import { Context } from "../context.js";
import { EXIT, explain } from "../model/errors.js";

/** A command reports a status of its own in `process.exitCode`, and a failure by throwing. */
export function main(buildCache: string): void {
  // Node's debug log would print request headers and the child's environment, and writes only this way.
  if (process.env.NODE_DEBUG) process.stderr.write = () => true;
  const context = new Context(process.env, buildCache);
  const fail = (error: unknown): void => {
    const failure = explain(error);
    context.io.error(failure, context.options.json === true);
    process.exitCode = EXIT[failure.code];
  };
  // Node's own report would print the error's properties, and with them perhaps a request.
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  const args = process.argv.slice(2);
  const [name, harness = "-"] = args;
  // The hook runs before each of an agent's shell commands, and has no options to parse.
  const work =
    name === "hook" && args.length === 2 && !harness.startsWith("-")
      ? import("../harness/hook/answer.js").then(({ answerEvent }) => answerEvent(context, harness))
      : import("./program.js").then(({ runProgram }) => runProgram(context, args));
  // All output is written by now, and an orderly teardown takes milliseconds.
  void work.catch(fail).then(() => process.nextTick(() => process.exit()));
}
