import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
} from "yaml";
import type * as z from "zod/mini";
import { decodeText } from "../model/decode.js";
import { type ErrorCode, WardenError } from "../model/errors.js";
import { contentOf } from "./content.js";
import { firstProblem } from "./schema-problem.js";

const MAX_DEPTH = 64;

/** What merging and pasting leave behind. The parser would blame something else, or nothing. */
const PASTE_MISTAKES: readonly (readonly [pattern: RegExp, cause: string, hint: string])[] = [
  [/^<{7} /m, "a merge conflict starts here", "resolve it"],
  [/^```/m, "a Markdown fence was pasted with the text", "delete the lines that start with ```"],
  [/^[ -]*(\w+: *)?\u00a0/m, "a no-break space stands for a space", "type the spaces again"],
  [/\r(?!\r*\n|$)/, "a line ends in CR alone", "save the file with LF or CRLF line ends"],
];

const INVALID_YAML = ["this is not valid YAML", "check indentation and quotes"] as const;
const SYNTAX_HINTS: Readonly<Record<string, readonly [cause: string, hint: string]>> = {
  TAB_AS_INDENT: ["a tab is used as indentation", "indent with spaces"],
  BLOCK_AS_IMPLICIT_KEY: [
    "text holds `: `, or is indented wrongly",
    "quote the text, or fix the indentation",
  ],
  MISSING_CHAR: ["a quote, bracket, colon or dash is missing", "check this line and the one above"],
};

type KeyPath = readonly PropertyKey[];

/**
 * A YAML file whose problems are reported by line, never by content: a line may hold a pasted secret.
 * Every scalar is read as text, so that `id: 007` keeps its zeros; schemas convert what is not text.
 */
export class YamlFile {
  readonly document: Document.Parsed;
  /** Without a byte-order mark. The ranges of nodes count in it. */
  readonly text: string;
  readonly #lines = new LineCounter();

  constructor(
    bytes: Uint8Array,
    readonly file: string,
    private readonly code: ErrorCode,
  ) {
    this.text = decodeText(bytes, file, code);
    for (const [pattern, cause, hint] of PASTE_MISTAKES) {
      const at = this.text.search(pattern);
      if (at !== -1)
        throw new WardenError(
          code,
          `${file}:${this.text.slice(0, at).split("\n").length}: ${cause}`,
          hint,
        );
    }
    const composer = new Composer({ schema: "failsafe", uniqueKeys: false, logLevel: "error" });
    const [first, second] = composer.compose(this.#tokens(), true, this.text.length);
    this.document = first as Document.Parsed;
    const [problem] = this.document.errors;
    if (problem) this.#fail(problem.pos[0], ...(SYNTAX_HINTS[problem.code] ?? INVALID_YAML));
    // A file may end with a bare `---`.
    if (second && !(isScalar(second.contents) && !second.contents.value)) {
      const hint = "keep one document, and check that this is not another tool's file";
      this.#fail(second.range[0], "a second YAML document starts here", hint);
    }
  }

  *#tokens(): Generator<CST.Token> {
    const parser = new Parser(this.#lines.addNewLine);
    this.#lines.addNewLine(0);
    for (const lexeme of new Lexer().lex(this.text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > MAX_DEPTH)
        this.#fail(
          parser.offset,
          `nesting is past the limit of ${MAX_DEPTH} levels`,
          "check the brackets",
        );
    }
    yield* parser.end();
  }

  #fail(offset: number, cause: string, hint: string): never {
    throw new WardenError(
      this.code,
      `${this.file}:${this.#lines.linePos(offset).line}: ${cause}`,
      hint,
    );
  }

  /** The line of the key or item at `path`, or of the nearest one above it that exists. */
  lineOf(path: KeyPath): number {
    let node: unknown = this.document.contents;
    let offset = this.document.contents?.range[0] ?? 0;
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && key.value === step)
        : undefined;
      node = isSeq(node) ? node.items[step as number] : pair?.value;
      offset = ((pair?.key ?? node) as { range?: number[] } | undefined)?.range?.[0] ?? offset;
    }
    return this.#lines.linePos(offset).line;
  }

  /** Counted from 0. */
  columnOf(offset: number): number {
    return this.#lines.linePos(offset).col - 1;
  }

  problem(path: KeyPath, cause: string, hint: string): WardenError {
    return new WardenError(this.code, `${this.file}:${this.lineOf(path)}: ${cause}`, hint);
  }

  content(): unknown {
    return contentOf(this.document.contents, this.#fail.bind(this));
  }

  /** A schema's own messages follow the key's name: "must be high or low". */
  validate<T>(schema: z.ZodMiniType<T>, content: unknown, knownKeys: readonly string[] = []): T {
    const result = schema.safeParse(content, { reportInput: true });
    if (result.success) return result.data;
    const { path, cause, hint } = firstProblem(result.error.issues, knownKeys);
    throw this.problem(path, cause, hint ?? "correct that line, then try again");
  }
}
