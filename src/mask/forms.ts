// The forms in which a value can turn up in output.
import type { NamedSecret } from "../model/secret.js";
import { base64Of, dumpsOf, type Encoding, hexOf, octalOutsideAscii } from "./encodings.js";
import { type Part, secretParts } from "./parts.js";
import { MAX_TEXT_BYTES, symbolReader } from "./symbols.js";

/** This many consecutive bytes of a form are hidden. */
export const FRAGMENT = 12;
/** A value under this many bytes is hidden only where it stands as a whole word. */
export const SHORT = 8;
/** Short lines are searched for one by one, which for more lines than this would be slow. */
const MAX_LINES_AS_WORDS = 500;
/** Longer values are keys and documents, which are not dense with punctuation. */
const MAX_PASSWORD_LENGTH = 256;
const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

export interface NamedPart extends Part {
  name: string;
}

export interface Form {
  part: NamedPart;
  bytes: Buffer;
  kind: "text" | "line" | Encoding["kind"];
  /** The shortest stretch of `bytes` that counts. */
  minimum: number;
  /** How much of `bytes` shows when all of the part does, if not all: the end of base64 varies. */
  certain?: number;
  wholeWord: boolean;
}

export interface Forms {
  /** To be found byte for byte. */
  literal: Form[];
  /** To be found among the symbols of the output, and so in any spacing, colour or escaping. */
  symbolic: Form[];
}

export function partsOf({ name, secret }: NamedSecret): NamedPart[] {
  return secretParts(secret.reveal()).map((part) => ({ ...part, name }));
}

export function formsOf(parts: readonly NamedPart[]): Forms {
  return {
    literal: parts.flatMap((part) => (part.encodedOnly ? [] : literalForms(part))),
    symbolic: parts.flatMap((part) => [...(part.encodedOnly ? [] : textForms(part)), ...encodedForms(part)]),
  };
}

const isShort = (text: string): boolean => Buffer.byteLength(text) < SHORT;
const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

function form(part: NamedPart, bytes: Buffer, wholeWord = isShort(part.text)): Form {
  return { part, bytes, kind: "text", minimum: Math.min(bytes.length, FRAGMENT), wholeWord };
}

function literalForms(part: NamedPart): Form[] {
  const { text } = part;
  const size = Buffer.byteLength(text);
  const wide = Buffer.from(text, "utf16le");
  const utf16 = isAscii(text) ? (size < SHORT ? [] : [wide]) : [wide, Buffer.from(wide).swap16()];
  const renderings = text.includes("\n") ? [] : [text, ...usualEscapings(text)];
  const whole = [...[...new Set(renderings)].map((rendering) => Buffer.from(rendering)), ...utf16];
  // A line of `od -c` can end anywhere in a small value, and leave too few symbols on either side.
  if (size >= SHORT && size < 2 * SHORT) whole.push(Buffer.from(text.split("").join("   ")));
  const lines = text.includes("\n") ? linesOf(text) : [];
  return [
    ...whole.map((bytes) => form(part, bytes)),
    ...lines.map((line) => ({ ...form(part, Buffer.from(line), isShort(line)), kind: "line" as const })),
  ];
}

/** The lines that say something by themselves: `{` and `--` do not. */
function linesOf(text: string): string[] {
  const lines = new Set(text.split("\n").map((line) => line.trim()));
  const shortest = lines.size > MAX_LINES_AS_WORDS ? SHORT : 0;
  const says = (line: string): boolean => line.length >= FRAGMENT || /(?:[\w\x80-\uffff].*){4}/.test(line);
  return [...lines].filter((line) => line.length >= shortest && says(line));
}

/** Twelve bytes of these can hold far fewer than twelve symbols, so they are also sought as written. */
function usualEscapings(text: string): string[] {
  // A round trip through bytes replaces the half characters that the encoder throws on.
  const usual = [JSON.stringify(text).slice(1, -1), encodeURIComponent(Buffer.from(text).toString())];
  if (text.length > MAX_PASSWORD_LENGTH) return usual;
  const html = text.replace(/[&<>"]/g, (mark) => HTML_ENTITIES[mark] ?? mark);
  return [
    ...usual,
    ...["&#39;", "&#x27;"].map((quote) => html.replaceAll("'", quote)),
    html.replaceAll("'", "&#39;").replaceAll("&quot;", "&#34;"),
    text.replaceAll("'", "'\\''"),
    text.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]/g, "\\$&"),
  ];
}

/** A variant of the largest values is cut short, which leaves the value itself whole. */
function symbolsOf(text: string): Buffer {
  return Buffer.from(symbolReader.read(Buffer.from(text).subarray(0, MAX_TEXT_BYTES)));
}

function textForms(part: NamedPart): Form[] {
  const { text } = part;
  // Spaced out, as by `od -c`, what looked like an escape inside the value no longer is one.
  const variants = new Set([text, text.replace(/[\\%&](?=[\w#])/g, "$& "), text.replaceAll(" ", "+")]);
  if (!isAscii(text)) variants.add(octalOutsideAscii(Buffer.from(text)));
  const forms: Form[] = [];
  for (const symbols of [...variants].map(symbolsOf)) {
    const isDistinctive =
      symbols.length >= 4 || (symbols.length >= Math.min(3, Buffer.byteLength(text)) && /\W/.test(text));
    if (isDistinctive && !forms.some(({ bytes }) => bytes.equals(symbols))) forms.push(form(part, symbols));
  }
  return forms;
}

function encodedForms(part: NamedPart): Form[] {
  const bytes = Buffer.from(part.text);
  const formOf = ({ text, kind, certain, fragment = FRAGMENT }: Encoding, wholeWord = false): Form => {
    const minimum = Math.min(certain, fragment);
    return { part, bytes: Buffer.from(text, "latin1"), kind, minimum, certain, wholeWord };
  };
  if (bytes.length >= SHORT)
    return [...base64Of(bytes), ...hexOf(bytes), ...dumpsOf(bytes)].map((encoding) => formOf(encoding));
  if (bytes.length < 4) return [];
  // Too little of a short value survives inside a blob, so mostly it is found when encoded alone.
  const alone = [bytes, Buffer.from(`${part.text}\n`)].flatMap((whole) => [
    ...base64Of(whole)
      .slice(0, 1)
      .map((encoding) => ({ ...encoding, certain: encoding.text.length })),
    ...hexOf(whole),
  ]);
  const inside = base64Of(bytes).filter(({ certain }) => certain >= SHORT);
  return [...inside.map((encoding) => formOf(encoding)), ...alone.map((encoding) => formOf(encoding, true))];
}
