import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";
import type { ShellState, Shell } from "./program.js";
import { concat, NOTHING, OR, plain, UNKNOWN, unknown, type Value } from "./value.js";

/** Expands words as the shell would, as far as that can be known without running anything. */
export class Expander {
  constructor(
    private readonly shell: Shell,
    /** Walks the commands within a node, and returns what a script of them would yield. */
    private readonly substitute: (node: SyntaxNode, scope: ShellState) => Value,
  ) {}

  word(word: Word, scope: ShellState): Value {
    const value = word.parts ? this.parts(word.parts, scope) : plain(word.value);
    if (!/^~(\/|$)/.test(word.text)) return value;
    return concat([this.variable("HOME", scope), { ...value, text: value.text.slice(1) }]);
  }

  /** An unquoted variable or substitution becomes one argument for each of its words. */
  fields(word: Word, scope: ShellState): Value[] {
    const value = this.word(word, scope);
    const splits =
      word.parts?.length === 1 &&
      /^[$`](?!['"])/.test(word.text) &&
      !value.text.includes(UNKNOWN + OR);
    return splits ? (value.text.match(/\S+/g) ?? []).map((text) => ({ ...value, text })) : [value];
  }

  parts(parts: readonly WordPart[], scope: ShellState): Value {
    return concat(parts.map((part) => this.part(part, scope)));
  }

  private part(part: WordPart, scope: ShellState): Value {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        return plain(part.value);
      case "DoubleQuoted":
      case "LocaleString":
        return this.parts(part.parts, scope);
      case "Glob":
      case "BraceExpansion":
      case "ExtendedGlob":
        return { ...plain(part.text), pattern: true };
      case "SimpleExpansion":
        return this.variable(part.text.slice(1), scope);
      case "ParameterExpansion":
        return this.parameter(part, scope);
      case "CommandExpansion":
      case "ProcessSubstitution": {
        const output = part.script ? this.substitute(part.script, scope) : NOTHING;
        return { text: output.text.trimEnd(), leaks: output.leaks };
      }
      case "ArithmeticExpansion":
        this.substitute(part, scope);
        return unknown();
    }
  }

  private parameter(
    { parameter, prefix, operation }: ParameterExpansionPart,
    scope: ShellState,
  ): Value {
    // A length, or a list of names.
    if (prefix === "#" || operation?.type === "Names") return unknown();
    const value = this.variable(parameter, scope);
    if (prefix === "!") return this.variable(value.text, scope);
    if (!operation) return value;
    if (operation.type !== "Default") {
      this.substitute(operation, scope);
      return unknown(value.leaks);
    }
    const operand = this.word(operation.operand, scope);
    if (operation.operator.endsWith("+")) return unknown(operand.leaks);
    const isSet = this.shell.variable(parameter, scope) !== undefined;
    return isSet || operation.operator.endsWith("?")
      ? value
      : { ...operand, leaks: concat([value, operand]).leaks };
  }

  private variable(name: string, scope: ShellState): Value {
    return this.shell.variable(name, scope) ?? unknown();
  }
}
