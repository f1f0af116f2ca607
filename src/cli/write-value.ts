// The caller's side of `put` and `set`, once the broker has begun the write.
import type { BegunWrite } from "../broker/write-steps.js";
import type { GivenValue, WriteResult } from "../broker/write/open-write.js";
import { explain } from "../model/errors.js";
import { printable } from "../text/text.js";
import type { Cli } from "./cli.js";
import { captureValue, readValue } from "./input/value.js";
import { printWrite } from "./report/write.js";

interface ValueOptions {
  fromFile?: string;
  keepToken?: boolean;
  /** An empty answer abandons the write, and is no failure. */
  maySkip?: boolean;
}

/** Gets the value and finishes the write. Returns undefined if the value was skipped. */
export async function giveValue(
  cli: Cli,
  write: BegunWrite,
  options: ValueOptions,
): Promise<WriteResult | undefined> {
  const { id } = write;
  let given: GivenValue;
  try {
    given = await getValue(cli, write, options);
  } catch (error) {
    await cli.ask("abandonWrite", { id, code: explain(error).code });
    throw error;
  }
  if (options.maySkip && given.input?.toString().trim() === "") {
    await cli.ask("abandonWrite", { id, code: "missing" });
    return undefined;
  }
  return cli.ask("finishWrite", { id, ...given });
}

async function getValue(cli: Cli, write: BegunWrite, options: ValueOptions): Promise<GivenValue> {
  if (write.from === "random") return {};
  if (write.from === "command") return captureValue(cli, write.id, options.keepToken === true);
  const label = printable(`${write.name} for ${write.lane}`);
  return { input: await readValue(cli, label, options.fromFile) };
}

/** `facts` join the JSON. */
export function printStored(
  cli: Cli,
  { lane, name }: BegunWrite,
  { written, fingerprint }: WriteResult,
  facts: object,
): void {
  const version = written?.version ? ` as version ${written.version}` : "";
  const done = written ? `stored ${name}${version}` : `${name} has this value already`;
  printWrite(cli, written ?? { lane, version: 0 }, `${done}, ${fingerprint}`, {
    ...facts,
    fingerprint,
  });
}
