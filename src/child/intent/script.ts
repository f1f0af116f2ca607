import { forEachChild, parse, type SyntaxNode } from "unbash";

/** Most scripts are one line of words. These are split here, since the parser takes 2 ms to load at its first use. */
const PLAIN_LINE = /^(?:[^"'`\\(){}#<\n]|"[^"`\\(]*"|'[^']*')*$/;
const KEYWORD = /(?:^|\s)(?:then|do|esac|!)\s/;
const TOKEN = /(?<redirect>\d*>+&?\s*[^\s&|;]+)|(?<word>(?:[^\s"'&|;>]|"[^"]*"|'[^']*')+)|[&|;]+/g;

/** The words of each simple command in a script, assignments first. Nothing is expanded. */
export function commandsIn(script: string): string[][] {
  if (!PLAIN_LINE.test(script) || KEYWORD.test(script)) return parseScript(script);
  const commands: string[][] = [[]];
  for (const { groups: { redirect, word } = {} } of script.matchAll(TOKEN)) {
    if (word) commands.at(-1)?.push(word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
    else if (!redirect) commands.push([]);
  }
  return commands;
}

function parseScript(script: string): string[][] {
  const commands: string[][] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type !== "Command") {
      forEachChild(node, visit);
      return;
    }
    const words: string[] = [];
    for (const item of [...node.prefix, node.name, ...node.args]) {
      if (item?.type === "Word") words.push(item.value);
      if (item?.type === "Assignment" && item.value.type === "Word")
        words.push(`${item.name}=${item.value.value}`);
    }
    commands.push(words);
  };
  visit(parse(script));
  return commands;
}

/** As in `case $1 in`. Which of its steps will run is then not known. */
export function branchesOnArguments(script: string): boolean {
  return /\$\{?1/.test(script) && /\b(case|if)\s/.test(script);
}
