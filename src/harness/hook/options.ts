import { NOTHING, type Value } from "./value.js";

export interface ProgramOptions {
  operands: Value[];
  /** Names are given without dashes and separated by spaces. */
  has: (names: string) => boolean;
  values: (names: string) => Value[];
  texts: (names: string) => string[];
}

interface GivenOption {
  name: string;
  /** Its value, if that is in the same word. */
  attached?: string;
}

function longOption(word: string): GivenOption {
  const [, name = "", attached] = /^--?([^=]*)(?:=(.*))?/s.exec(word) ?? [];
  return { name, attached };
}

/** In `-abc`, the first letter that takes a value gets the rest of the word. */
function shortOptions(word: string, valued: readonly string[]): GivenOption[] {
  const options: GivenOption[] = [];
  for (let at = 1; at < word.length; at++) {
    const name = word.charAt(at);
    if (valued.includes(name))
      return [...options, { name, attached: word.slice(at + 1) || undefined }];
    options.push({ name });
  }
  return options;
}

/**
 * Another program's arguments, knowing only which of its options take a value.
 * With `oneDash`, as in Go programs, `-abc` is one option and not three.
 */
export function readOptions(
  args: readonly Value[],
  takeValues = "",
  { stopAtOperand = false, oneDash = false } = {},
): ProgramOptions {
  const valued = takeValues.split(" ");
  const given: [name: string, value: Value][] = [];
  let operands: Value[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? NOTHING;
    const { text } = arg;
    const isOption = /^-./.test(text);
    if (text === "--" || (stopAtOperand && !isOption)) {
      operands = operands.concat(args.slice(isOption ? at + 1 : at));
      break;
    }
    if (!isOption) {
      operands.push(arg);
      continue;
    }
    const options =
      oneDash || text.startsWith("--") ? [longOption(text)] : shortOptions(text, valued);
    for (const { name, attached } of options) {
      const takesNext = attached === undefined && valued.includes(name);
      if (takesNext) at++;
      given.push([name, takesNext ? (args[at] ?? NOTHING) : { ...arg, text: attached ?? "" }]);
    }
  }
  const values = (names: string): Value[] => {
    const wanted = names.split(" ");
    return given.filter(([name]) => wanted.includes(name)).map(([, value]) => value);
  };
  const texts = (names: string): string[] => values(names).map(({ text }) => text);
  return { operands, values, texts, has: (names) => values(names).length > 0 };
}

/** For a program whose first operand ends its options, as when that operand is a command to start. */
export function readLeadingOptions(args: readonly Value[], takeValues = ""): ProgramOptions {
  return readOptions(args, takeValues, { stopAtOperand: true });
}
