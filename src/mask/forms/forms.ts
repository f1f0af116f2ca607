// The forms in which a value can turn up in output.
import type { HeldByProject } from "../../detect/chance.js";
import { markChanceParts, type Part, secretParts } from "../../detect/parts.js";
import { isTemplateValue } from "../../detect/stand-ins.js";
import type { NamedSecret } from "../../model/secret.js";
import {
  base64Of,
  decimalOf,
  doubleBase64Of,
  type Encoding,
  hexOf,
  octalOutsideAscii,
  RARE_ENCODINGS,
} from "./encodings.js";
import { MAX_TEXT_BYTES, symbolReader } from "./symbols.js";

/** This many consecutive bytes of a form are hidden. */
export const FRAGMENT = 12;
/** A value under this many bytes is hidden only where it stands as a whole word. */
export const SHORT = 8;
/** A usual fragment would be most of a password under this many bytes, so `SHORT` bytes of it are hidden. */
const SMALL = 24;
/** Larger binary values are files, with headers and runs of zeros that any dump may show. */
const MAX_KEY_BYTES = 128;
/** Short lines are searched for one by one, which for more lines than this would be slow. */
const MAX_LINES_AS_WORDS = 500;
/** Longer values are keys and documents, which are not dense with punctuation. */
const MAX_PASSWORD_LENGTH = 256;
const HTML_ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
};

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
  /** It counts only where no letter or digit touches it. */
  wholeWord: boolean;
}

interface Forms {
  /** To be found byte for byte. */
  literal: Form[];
  /** To be found among the symbols of the output, and so in any spacing, colour or escaping. */
  symbolic: Form[];
  /** To be found only after their labels. */
  labelled: Form[];
}

/**
 * Opens the secrets: the parts hold plain text. `key` is a value's variable, where that differs from
 * the name for its marker.
 */
export function partsOf(
  values: readonly (NamedSecret & { key?: string })[],
  project?: HeldByProject,
): NamedPart[] {
  const parts = values.flatMap(({ name, key = name, secret }) =>
    secretParts(secret.reveal(), key).map((part) => ({ ...part, name })),
  );
  return markChanceParts(parts, project);
}

type RareSet = keyof typeof RARE_ENCODINGS;
/** Some of a part's forms: one of the rare encodings, or all else. */
export type FormSet = RareSet | "usual";

export function formsOf(parts: readonly NamedPart[], only?: FormSet): Forms {
  const forms: Forms = { literal: [], symbolic: [], labelled: [] };
  const isWanted = (set: FormSet): boolean => only === undefined || only === set;
  const rareSets = (Object.keys(RARE_ENCODINGS) as RareSet[]).filter(isWanted);
  for (const part of parts) {
    for (const set of rareSets) forms.symbolic.push(...rareForms(part, set));
    if (!isWanted("usual")) continue;
    if (part.needsName) {
      forms.labelled.push(form(part, Buffer.from(part.text)));
      if (isChosen(part)) forms.symbolic.push(...encodedAlone(part));
    } else if (part.format === "binary") forms.symbolic.push(...binaryForms(part));
    else if (part.encodedOnly) forms.symbolic.push(...encodedForms(part));
    else {
      for (const each of literalForms(part)) forms.literal.push(each);
      forms.symbolic.push(...textForms(part), ...encodedForms(part));
    }
  }
  return forms;
}

/** Whether somebody chose a part that could turn up by chance. A stock default gives nothing away. */
export const isChosen = ({ text }: Part): boolean => text.length >= 4 && !isTemplateValue(text);

const isShort = (text: string): boolean => Buffer.byteLength(text) < SHORT;
const isOneWord = (text: string): boolean => /^[\w.-]*$/.test(text);
const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;

function form(part: NamedPart, bytes: Buffer, fragment = FRAGMENT): Form {
  return {
    part,
    bytes,
    kind: "text",
    minimum: Math.min(bytes.length, fragment),
    wholeWord: isShort(part.text),
  };
}

/** How many bytes in a row are hidden of the part as it is written. */
export function fragmentOf(part: Part): number {
  return Buffer.byteLength(part.text) < SMALL ? SHORT : FRAGMENT;
}

function literalForms(part: NamedPart): Form[] {
  const { text } = part;
  const size = Buffer.byteLength(text);
  const wide = Buffer.from(text, "utf16le");
  const others: Buffer[] = [];
  // For ASCII, big-endian UTF-16 is the same bytes moved by one, so it needs no form of its own.
  if (!isAscii(text)) others.push(wide, Buffer.from(wide).swap16());
  else if (size >= SHORT) others.push(wide);
  // A line of `od -c` can end anywhere in a small value, and leave too few symbols on either side.
  if (size >= SHORT && size < 2 * SHORT) others.push(Buffer.from(text.split("").join("   ")));
  if (text.includes("\n")) {
    const lines = linesOf(text).map((line): Form => ({
      ...form(part, Buffer.from(line)),
      kind: "line",
      wholeWord: isShort(line),
    }));
    return [...others.map((bytes) => form(part, bytes)), ...lines];
  }
  const escaped = [...new Set(usualEscapings(text))]
    .filter((each) => each !== text)
    .map((each) => Buffer.from(each));
  return [
    form(part, Buffer.from(text), fragmentOf(part)),
    ...[...escaped, ...others].map((bytes) => form(part, bytes)),
  ];
}

/** The lines that say something by themselves: `{` and `--` do not. */
function linesOf(text: string): string[] {
  const lines = new Set(text.split("\n").map((line) => line.trim()));
  const shortest = lines.size > MAX_LINES_AS_WORDS ? SHORT : 0;
  const says = (line: string): boolean =>
    line.length >= FRAGMENT || /(?:[\w\x80-\uffff].*){4}/.test(line);
  return [...lines].filter((line) => line.length >= shortest && says(line));
}

/** Twelve bytes of these can hold far fewer than twelve symbols, so they are also sought as written. */
function usualEscapings(text: string): string[] {
  if (isOneWord(text)) return [];
  // A round trip through bytes replaces the half characters that the encoder throws on.
  const usual = [
    JSON.stringify(text).slice(1, -1),
    encodeURIComponent(Buffer.from(text).toString()),
  ];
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

/** The limit fits the largest value. Only a variant that is longer than its value can be cut short. */
function symbolsOf(bytes: Buffer): Buffer {
  return Buffer.from(symbolReader.read(bytes.subarray(0, MAX_TEXT_BYTES)));
}

function textForms(part: NamedPart): Form[] {
  const { text } = part;
  const variants = new Set([text]);
  if (!isOneWord(text)) {
    // `od -c` puts spaces between characters, and then a `%41` inside the value is no escape.
    variants.add(text.replace(/[\\%&](?=[\w#])/g, "$& "));
    variants.add(text.replaceAll(" ", "+"));
  }
  if (!isAscii(text)) {
    // Symbols drop letter case only within ASCII.
    variants.add(text.toLowerCase());
    variants.add(text.toUpperCase());
    variants.add(octalOutsideAscii(Buffer.from(text)));
  }
  const forms: Form[] = [];
  for (const variant of variants) {
    const symbols = symbolsOf(Buffer.from(variant));
    const isDistinctive =
      symbols.length >= 4 ||
      (symbols.length >= Math.min(3, Buffer.byteLength(text)) && /\W/.test(text));
    const fragment = variant.length === text.length ? fragmentOf(part) : FRAGMENT;
    if (isDistinctive && !forms.some(({ bytes }) => bytes.equals(symbols)))
      forms.push(form(part, symbols, fragment));
  }
  return forms;
}

function encodedForm(part: NamedPart, encoding: Encoding, wholeWord = false): Form {
  const { text, kind, certain, fragment = FRAGMENT } = encoding;
  const minimum = Math.min(certain, fragment);
  return { part, bytes: Buffer.from(text, "latin1"), kind, minimum, certain, wholeWord };
}

function encodedForms(part: NamedPart): Form[] {
  const bytes = Buffer.from(part.text);
  if (bytes.length >= SHORT) return base64Of(bytes).map((encoding) => encodedForm(part, encoding));
  if (bytes.length < 4) return [];
  // Too little of a short value survives inside a blob, so mostly it is found when encoded alone.
  const anywhere = [...base64Of(bytes), ...doubleBase64Of(bytes)].filter(
    ({ certain }) => certain >= SHORT,
  );
  return [...anywhere.map((encoding) => encodedForm(part, encoding)), ...encodedAlone(part)];
}

function rareForms(part: NamedPart, set: RareSet): Form[] {
  const isBinary = part.format === "binary";
  const bytes = Buffer.from(part.text, isBinary ? "latin1" : "utf8");
  if (part.needsName === true || bytes.length < SHORT) return [];
  if (isBinary && (set === "twice" || bytes.length > MAX_KEY_BYTES)) return [];
  return withoutOriginal(part, RARE_ENCODINGS[set].of(bytes));
}

/** As an encoder prints a short value that is all of its input, with or without a line end. */
function encodedAlone(part: NamedPart): Form[] {
  const bytes = Buffer.from(part.text);
  const encodings = [bytes, Buffer.from(`${part.text}\n`)].flatMap((whole) => [
    ...base64Of(whole)
      .slice(0, 1)
      .map((encoding) => ({ ...encoding, certain: encoding.text.length })),
    hexOf(whole),
  ]);
  return [...encodings, ...decimalOf(bytes)].map((encoding) =>
    encodedForm(part, { ...encoding, fragment: encoding.certain }, true),
  );
}

/** The bytes that a key in base64 or hex stands for: as they are, and in the other encodings. */
function binaryForms(part: NamedPart): Form[] {
  const bytes = Buffer.from(part.text, "latin1");
  const raw = symbolsOf(bytes).toString("latin1");
  const encodings: Encoding[] =
    raw.length >= SHORT ? [{ text: raw, kind: "encoded", certain: raw.length }] : [];
  if (bytes.length <= MAX_KEY_BYTES) encodings.push(...base64Of(bytes));
  return withoutOriginal(part, encodings);
}

/** Leaves out the encoding that a part was decoded from, since that text is a part of its own. */
function withoutOriginal(part: NamedPart, encodings: readonly Encoding[]): Form[] {
  const original = part.decodedFrom
    ? symbolsOf(Buffer.from(part.decodedFrom)).toString("latin1")
    : "";
  return encodings
    .filter(({ text, certain }) => !original.includes(text.slice(0, certain)))
    .map((encoding) => encodedForm(part, encoding));
}
