// The parser takes longer to load than all the rest takes to run, and most scripts are one line of words.
const PLAIN_LINE = /^(?:[^"'`\\(){}#<\n]|"[^"`\\(]*"|'[^']*')*$/;
const KEYWORD = /(?:^|\s)(?:then|do|esac|!)\s/;
const TOKEN = /(?<redirect>\d*>+&?\s*[^\s&|;]+)|(?<word>(?:[^\s"'&|;>]|"[^"]*"|'[^']*')+)|[&|;]+/g;

/** The words of each simple command in a script, assignments first. Nothing is expanded. */
export async function commandsIn(script: string): Promise<string[][]> {
  if (!PLAIN_LINE.test(script) || KEYWORD.test(script))
    return (await import("./parse-script.js")).parseScript(script);
  const commands: string[][] = [[]];
  for (const { groups: { redirect, word } = {} } of script.matchAll(TOKEN)) {
    if (word) commands.at(-1)?.push(word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
    else if (!redirect) commands.push([]);
  }
  return commands;
}

/** As in `case $1 in`. Which of its steps will run is then not known. */
export function branchesOnArguments(script: string): boolean {
  return /\$\{?1/.test(script) && /\b(case|if)\s/.test(script);
}
