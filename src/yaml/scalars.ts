import * as z from "zod/mini";

export function number(pattern: RegExp, message: string): z.ZodMiniType<number, string> {
  return z.pipe(z.string().check(z.regex(pattern, message)), z.transform(Number));
}

export const fraction = number(/^(0|0?\.\d+|1(\.0+)?)$/, "must be a number from 0 to 1");
