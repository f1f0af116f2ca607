import { forEachChild, parse, type SyntaxNode } from "unbash";

/** The words of each simple command in a script, assignments first. Nothing is expanded. */
export function commandsIn(script: string): string[][] {
  const commands: string[][] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type !== "Command") return forEachChild(node, visit);
    const words = [...node.prefix, ...(node.name ? [node.name] : []), ...node.args].flatMap((item) => {
      if (item.type === "Word") return item.value;
      return item.type === "Assignment" && item.value.type === "Word"
        ? `${item.name}=${item.value.value}`
        : [];
    });
    commands.push(words);
  };
  visit(parse(script));
  return commands;
}
