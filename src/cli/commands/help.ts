/** The examples that end a command's `--help`: `.addHelpText("after", examples(...))`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}
