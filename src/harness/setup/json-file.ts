// jsonc-parser's own `modify` reformats the lines that it touches, so its edits cannot be undone exactly.
import {
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
} from "jsonc-parser/lib/esm/main.js";
import { WardenError } from "../../model/errors.js";
import { lineEnd } from "../lines.js";
import type { PendingFiles } from "./pending-files.js";

export type JsonPath = (string | number)[];

const endOf = (node: Node): number => node.offset + node.length;

/** A settings file, edited so that `remove` takes out exactly the bytes that `add` put in. */
export class JsonFile {
  #text: string | undefined;
  #root: Node | undefined;

  constructor(
    private readonly changes: PendingFiles,
    readonly file: string,
  ) {
    this.load(changes.read(file, "utf8"));
  }

  get(path: JsonPath): unknown {
    const node = this.node(path);
    // The parser's objects have no prototype, which would make them unequal to ours.
    return node && structuredClone(getNodeValue(node));
  }

  /** Adds a key that is absent, or with -1 an item at the end of a list. Creates what is missing on the way. */
  add(path: JsonPath, value: unknown): void {
    const key = path.at(-1) ?? "";
    const parentPath = path.slice(0, -1);
    const parent = this.node(parentPath);
    if (parent) {
      this.append(parent, parentPath, key, value);
    } else if (parentPath.length > 0) {
      this.add(parentPath, key === -1 ? [value] : { [key]: value });
    } else {
      if (this.#text !== undefined) this.changes.preexisting.note(this.file, "file", this.#text);
      this.save(`${JSON.stringify({ [key]: value }, null, 2)}\n`);
    }
  }

  replace(path: JsonPath, text: string): void {
    const node = this.node(path);
    if (node) this.splice([node.offset, endOf(node), JSON.stringify(text)]);
  }

  /** Also removes what that leaves empty, unless it was found empty. */
  remove(path: JsonPath): void {
    const node = this.node(path);
    if (!node) return;
    if (path.length === 0) {
      this.save(this.changes.preexisting.take(this.file, "file"));
      return;
    }
    this.cut(node.parent?.type === "property" ? node.parent : node);
    const parentPath = path.slice(0, -1);
    const parent = this.node(parentPath);
    if (!parent || this.inside(parent).trim() !== "") return;
    const original = this.changes.preexisting.take(this.file, `/${parentPath.join("/")}`);
    if (original === undefined) this.remove(parentPath);
    else this.splice([parent.offset + 1, endOf(parent) - 1, original]);
  }

  private append(parent: Node, parentPath: JsonPath, key: string | number, value: unknown): void {
    const isItem = key === -1;
    if (parent.type !== (isItem ? "array" : "object")) {
      const name = parentPath.join(".") || "the top level";
      const message = `${name} in ${this.file} is not ${isItem ? "a list" : "an object"}`;
      throw new WardenError("guard", message, "correct it by the harness's documentation");
    }
    const text = this.#text ?? "";
    const inside = this.inside(parent);
    const isEmpty = inside.trim() === "";
    if (isEmpty) this.changes.preexisting.note(this.file, `/${parentPath.join("/")}`, inside);
    const label = isItem ? "" : `${JSON.stringify(key)}: `;
    const last = parent.children?.at(-1);
    const at = parent.offset + 1 + inside.trimEnd().length;
    const eol = lineEnd(text);
    const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const outer = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", parent.offset) + 1))?.[0] ?? "";
    const onOwnLines = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll(
      "\n",
      eol + outer + unit,
    );
    const closesOnOwnLine = text.slice(at, endOf(parent)).includes("\n");
    const entry = closesOnOwnLine ? onOwnLines : ` ${label}${JSON.stringify(value)}`;
    if (isEmpty) this.splice([at, endOf(parent) - 1, onOwnLines + eol + outer]);
    else if (!last) this.splice([at, at, entry]);
    else if (this.commaAfter(last) !== undefined) this.splice([at, at, `${entry},`]);
    // The comma goes before any comment on the last entry, and the new entry after it.
    else this.splice([at, at, entry], [endOf(last), endOf(last), ","]);
  }

  private cut(member: Node): void {
    const text = this.#text ?? "";
    const siblings = member.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(member) - 1];
    const own = this.commaAfter(member);
    const earlier = previous && this.commaAfter(previous);
    // The line break before the member may end a comment. If more follows on the member's line, that break must stay.
    const endsLine = /^,?\s*?(\n|\/\/)/.test(text.slice(endOf(member), endOf(member) + 200));
    const space = text.slice(text.slice(0, member.offset).trimEnd().length, member.offset);
    const start = member.offset - (endsLine || !space.includes("\n") ? space.length : 0);
    const entry: TextEdit = [start, endOf(member), ""];
    if (own !== undefined) this.splice([own, own + 1, ""], entry);
    else if (earlier !== undefined) this.splice(entry, [earlier, earlier + 1, ""]);
    else this.splice(entry);
  }

  private commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.#text ?? "", true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.#text?.[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
  }

  private inside(container: Node): string {
    return this.#text?.slice(container.offset + 1, endOf(container) - 1) ?? "";
  }

  private node(path: JsonPath): Node | undefined {
    return path.reduce((node, key) => {
      const properties = node?.type === "object" ? (node.children ?? []) : [];
      if (properties.filter(({ children }) => children?.[0]?.value === key).length > 1)
        throw new WardenError("guard", `${this.file} has the key "${key}" twice`, "merge the two");
      return node && findNodeAtLocation(node, [key]);
    }, this.#root);
  }

  /** Give the edit that is later in the text first. */
  private splice(...edits: TextEdit[]): void {
    let text = this.#text ?? "";
    for (const [from, to, put] of edits) text = text.slice(0, from) + put + text.slice(to);
    this.save(text);
  }

  private save(text: string | undefined): void {
    this.load(text);
    this.changes.write(this.file, text, "utf8");
  }

  private load(text: string | undefined): void {
    this.#text = text;
    this.#root = text?.trim() ? parseJson(text, this.file) : undefined;
  }
}

type TextEdit = [from: number, to: number, put: string];

function parseJson(text: string, file: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (!error) return root;
  const line = text.slice(0, error.offset).split("\n").length;
  throw new WardenError("guard", `${file}:${line}: invalid JSON`, "correct it and run this again");
}
