// The instruction block within a file's text. docs/adr/0008-block-provenance.md has the rule.
import { createHash } from "node:crypto";
import { WardenError } from "../../model/errors.js";
import { lineEnd } from "../lines.js";
import { MANIFEST, type Release } from "./manifest.js";
import { BLOCK_TEXT, BLOCK_VERSION } from "./text.js";

/** What this warden installs, and the blocks that it recognises. */
export interface Edition {
  version: number;
  text: string;
  manifest: readonly Release[];
}

export const CURRENT: Edition = { version: BLOCK_VERSION, text: BLOCK_TEXT, manifest: MANIFEST };

/** The state of the file before the block was added. */
type OriginalState = "absent" | "no-final-newline" | "present";

interface Block {
  version: number;
  original: OriginalState;
  /** The text around it, and its own line end. */
  before: string;
  after: string;
  eol: string;
}

const END = "<!-- warden:end -->";
/** Text is read as Latin-1, which keeps any bytes, so a byte order mark is three characters. */
const BLOCK = new RegExp(
  "(?<=^|\\n|^\xef\xbb\xbf)<!-- warden:begin version=([1-9]\\d{0,5}) canonical=sha256:([0-9a-f]{64}) " +
    "content=sha256:([0-9a-f]{64}) original=(absent|no-final-newline|present) -->(\\r?\\n)" +
    `([^]*)(?<=\\n)${END}(?:\\r?\\n|$)`,
);

export function digest(text: string): string {
  return createHash("sha256")
    .update(text.replaceAll("\r\n", "\n").replace(/\n?$/, "\n"))
    .digest("hex");
}

/** Covers the original state too, since that decides whether removal deletes the file. */
function contentDigest(version: number, original: OriginalState, body: string): string {
  return digest(`version=${version} original=${original}\n${body}`);
}

export function mentionsBlock(text: string | undefined): boolean {
  return /warden:(begin|end)\b/.test(text ?? "");
}

/** The file's block, if it has one. Throws unless the block is one that a release of warden wrote. */
export function findBlock(
  text: string,
  file: string,
  { manifest }: Edition = CURRENT,
): Block | undefined {
  const refuse = (cause: string, first = "restore the block from version control"): WardenError =>
    new WardenError(
      "guard",
      `warden's block in ${file} ${cause}`,
      `${first}, or delete it by hand with both markers and run \`warden setup\``,
    );
  const markers = text.match(/warden:(begin|end)\b/g) ?? [];
  if (markers.length === 0) return undefined;
  if (new Set(markers).size < markers.length) throw refuse("has a doubled marker");
  const match = BLOCK.exec(text);
  if (!match) throw refuse("has a malformed or missing marker");
  const [whole, number, canonical, content, state, eol = "\n", body = ""] = match;
  const version = Number(number);
  const original = state as OriginalState;
  if (!manifest.some((release) => release.version === version && release.digest === canonical)) {
    const newer = manifest.every((release) => release.version < version);
    const firstStep = newer ? "upgrade warden" : undefined;
    throw refuse("has a version and digest that this warden does not know", firstStep);
  }
  if (digest(body) !== canonical)
    throw refuse("has been edited: its text does not match the released digest");
  if (contentDigest(version, original, body) !== content)
    throw refuse("has an altered marker: its content digest does not match");
  const before = text.slice(0, match.index);
  const after = text.slice(match.index + whole.length);
  return { version, original, before, after, eol };
}

function render({ version, text }: Edition, original: OriginalState, eol: string): string {
  const digests = `canonical=sha256:${digest(text)} content=sha256:${contentDigest(version, original, text)}`;
  const begin = `<!-- warden:begin version=${version} ${digests} original=${original} -->`;
  return `${begin}\n${text}${END}\n`.replaceAll("\n", eol);
}

/** Appends the block to a file that has none. */
export function addBlock(text: string | undefined, edition = CURRENT): string {
  if (!text) return render(edition, text === undefined ? "absent" : "present", "\n");
  const eol = lineEnd(text);
  if (text.endsWith("\n")) return text + eol + render(edition, "present", eol);
  return text + eol + eol + render(edition, "no-final-newline", eol);
}

export function upgradeBlock({ before, after, original, eol }: Block, edition = CURRENT): string {
  return before + render(edition, original, eol) + after;
}

/** Undefined when the file is to be deleted. */
export function removeBlock({ before, after, original, eol }: Block): string | undefined {
  if (original === "absent")
    return /^(\xef\xbb\xbf)?$/.test(before + after) ? undefined : before + after;
  const hasGap = before.endsWith(`\n${eol}`);
  if (!hasGap) return before + after;
  const added =
    original === "no-final-newline" && after === "" && before.endsWith(eol + eol) ? 2 : 1;
  return before.slice(0, -added * eol.length) + after;
}
