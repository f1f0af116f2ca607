import { createInterface, type Interface, type ReadLineOptions } from "node:readline";
import type { Io } from "../io.js";

/** Lines that follow one another this closely were pasted together. */
const PASTE_GAP_MS = 100;

/** readline takes Ctrl-C for itself, so pass it on. */
function openReader(options: Partial<ReadLineOptions>): Interface {
  const reader = createInterface({ input: process.stdin, ...options });
  return reader.on("SIGINT", () => {
    reader.close();
    process.kill(process.pid, "SIGINT");
  });
}

/** Reads from the terminal without echo. A paste of several lines is taken whole, so none of it reaches the shell. */
export function promptHidden(io: Io, label: string): Promise<Buffer> {
  const reader = openReader({ terminal: true, historySize: 0 });
  io.rawError(`${label} (hidden): `);
  let text = "";
  let settled: NodeJS.Timeout | undefined;
  const keepWaiting = (): void => void settled?.refresh();
  process.stdin.on("data", keepWaiting);
  reader.on("line", (line) => {
    text += `${line}\n`;
    settled ??= setTimeout(() => {
      text += reader.line;
      reader.close();
    }, PASTE_GAP_MS);
  });
  return new Promise((resolve) =>
    reader.on("close", () => {
      clearTimeout(settled);
      process.stdin.off("data", keepWaiting);
      io.rawError("\n");
      // The Enter that ends one line is no part of it, even under --raw.
      resolve(Buffer.from(text.replace(/^(.*)\n$/, "$1")));
    }),
  );
}

/** Ctrl-C ends warden, and the end of input is an empty answer. */
export function ask(question: string): Promise<string> {
  const reader = openReader({ output: process.stderr });
  return new Promise((resolve) => {
    reader.on("close", () => resolve(""));
    reader.question(`${question} `, (answer) => {
      resolve(answer.trim());
      reader.close();
    });
  });
}

/** Takes a choice, or the start of just one. An empty answer chooses none. */
export async function choose(
  question: string,
  choices: readonly string[],
): Promise<string | undefined> {
  for (let help = ""; ; help = "Type a name, or Enter to stop. ") {
    const answer = await ask(`${help}${question} [${choices.join("/")}]`);
    if (answer === "") return undefined;
    if (choices.includes(answer)) return answer;
    const [only, other] = choices.filter((choice) => choice.startsWith(answer));
    if (only && !other) return only;
  }
}
