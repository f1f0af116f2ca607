import { forEachChild, parse, type SyntaxNode } from "unbash";

export function parseScript(script: string): string[][] {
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
