// Tells why a bound call fails, while the command runs.
import { isTerminal } from "../../os/terminal.js";
import type { Cli } from "../cli.js";

/** How clients and hosts tell of a rejected credential. */
const REJECTION =
  /(?<![\w.:/-])40[13](?![\w/-]|\.\d| ?(?:ms|[kM]?B)\b)|unauthori[sz]ed|AuthenticationError|(?:invalid|incorrect|bad)[ _-](?:\w+[ _-])?(?:auth|token|key|credentials)/i;
/** Output beyond this much at a time is data, and would be slow to search. */
const LONGEST_MESSAGE = 16 * 1024;

interface ProxyWatch {
  onOutput: (chunk: Buffer) => void;
  /** Resolves once the explanation of a rejection, if there is one, has been printed. */
  settled(): Promise<unknown>;
}

export function watchProxies(cli: Cli, id: string): ProxyWatch {
  const say = (notes: readonly string[]): void => {
    for (const note of notes) {
      cli.io.note(note);
      // While the command has the terminal, a newline does not return the cursor.
      if (isTerminal(2)) cli.io.rawError("\r");
    }
  };
  const relay = async (): Promise<void> => {
    for (;;) {
      const notes = await cli.ask("awaitProxyNotes", { id });
      if (notes.length === 0) return;
      say(notes);
    }
  };
  void relay().catch(ignore);
  let explained: Promise<unknown> | undefined;
  return {
    onOutput(chunk) {
      if (explained || chunk.length > LONGEST_MESSAGE || !REJECTION.test(chunk.toString("latin1")))
        return;
      explained = cli.ask("explainRejection", { id }).then(say, ignore);
    },
    settled: () => Promise.resolve(explained),
  };
}

/** A command can outlast its session. */
const ignore = (): void => undefined;
