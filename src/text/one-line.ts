/** Free text as a single printable line, cut at a whole character. */
export function oneLine(text: string, maxBytes: number): string {
  const line = Buffer.from(text.replace(/[\p{C}\p{Z}]+/gu, " ").trim());
  return new TextDecoder().decode(line.subarray(0, maxBytes), { stream: true });
}
