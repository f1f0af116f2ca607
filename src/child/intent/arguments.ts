// Another program's arguments, without knowing all of its options.
import { SHORT_TAKES_VALUE, TAKES_VALUE } from "./programs.js";

function isOperand(program: string, args: readonly string[], at: number): boolean {
  const before = args[at - 1] ?? "";
  const isValue = /^-\w$/.test(before)
    ? SHORT_TAKES_VALUE.get(program)?.includes(before.charAt(1))
    : TAKES_VALUE.test(before);
  return !isValue && !/^[-+]/.test(args[at] ?? "");
}

export function operandsOf(program: string, args: readonly string[]): string[] {
  return args.filter((_, at) => isOperand(program, args, at));
}

/** The arguments from an operand on. `skip` is how many operands come before it. */
export function fromOperand(program: string, args: readonly string[], skip: number): string[] {
  const positions = [...args.keys()].filter((at) => isOperand(program, args, at));
  return args.slice(positions[skip] ?? args.length);
}

/** Given as `--name value` or as `--name=value`. */
export function valuesOf(args: readonly string[], option: RegExp): string[] {
  return args.flatMap((arg, at) => {
    const [name = "", attached] = arg.split(/=(.*)/s);
    return option.test(name) ? (attached ?? args[at + 1] ?? []) : [];
  });
}
