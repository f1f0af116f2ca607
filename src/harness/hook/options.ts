import { NOTHING, type Value } from "./value.js";

interface ProgramOptions {
  operands: Value[];
  /** Names are given without dashes and separated by spaces. */
  has: (names: string) => boolean;
  values: (names: string) => Value[];
  texts: (names: string) => string[];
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
  for (let at = 0, arg; (arg = args[at]); at++) {
    const { text } = arg;
    const isOption = /^-./.test(text);
    if (text === "--" || (stopAtOperand && !isOption)) {
      operands = operands.concat(args.slice(isOption ? at + 1 : at));
      break;
    }
    if (!isOption) operands.push(arg);
    else if (oneDash || text.startsWith("--")) {
      const [, name = "", attached] = /^--?([^=]*)(?:=(.*))?/s.exec(text) ?? [];
      const next = attached === undefined && valued.includes(name) ? args[++at] : undefined;
      given.push([name, next ?? { ...arg, text: attached ?? "" }]);
    } else {
      for (let index = 1; index < text.length; index++) {
        const name = text.charAt(index);
        const rest = text.slice(index + 1);
        const takesValue = valued.includes(name);
        given.push([
          name,
          !takesValue ? NOTHING : rest ? { ...arg, text: rest } : (args[++at] ?? NOTHING),
        ]);
        if (takesValue) break;
      }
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
