import * as z from "zod/mini";

export function number(pattern: RegExp, message: string): z.ZodMiniType<number, string> {
  return z.pipe(z.string().check(z.regex(pattern, message)), z.transform(Number));
}

export const text = z.string().check(z.minLength(1, "is empty"));
export const FRACTION = /^(0|0?\.\d+|1(\.0+)?)$/;
export const fraction = number(FRACTION, "must be a number from 0 to 1");
