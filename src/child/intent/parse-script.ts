import { forEachChild, parse, type SyntaxNode } from "unbash";

export function parseScript(script: string): string[][] {
  const commands: string[][] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type !== "Command") {
      forEachChild(node, visit);
      return;
    }
    const words = [...node.prefix, ...(node.name ? [node.name] : []), ...node.args].flatMap(
      (item) => {
        if (item.type === "Word") return item.value;
        return item.type === "Assignment" && item.value.type === "Word"
          ? `${item.name}=${item.value.value}`
          : [];
      },
    );
    commands.push(words);
  };
  visit(parse(script));
  return commands;
}
