// What a field of a record is for, by its key. One table serves every harness, and their databases' columns.
import { KEYWORD } from "../mask/request/protocol.js";

/** Never changed: the harness needs them to find things, or the provider has signed them. */
const FIXED =
  /^(?:id|uuid|cwd|directory|rollout_path|hash|thinking|signature|thought_?[sS]ignature|reasoning(?:Opaque|Text)|\w*[eE]ncrypted_?[cC]ontent|\w+(?:_ids?|Ids?|ID|Uuid|Hash))$/;
const LABEL =
  /^(?:type|subtype|kind|role|status|name|tool|toolName|model|source|mode|agent|\w+_type)$/;

/** Below these lie a tool's own arguments and results, where a key such as `secret_id` means nothing to the harness. */
export const TOOL_DATA = /^(?:input|args|arguments|response|toolUseResult|structured_?[cC]ontent)$/;

/** Lists that hold one text in pieces: the lines of a diff or a terminal, or streamed deltas. */
export const PIECES = /^(?:lines|resultDisplay|deltas|chunks)$/;

/** A harness parses these to show them, so each line has to stay, with its sign. */
export const DIFF = /^(?:lines|patch|diff|fileDiff|unified_diff)$/;

/** The types of block whose text a signature covers. */
export const SIGNED = /^(?:reasoning|thinking|redacted_thinking)$/;

export const MEDIA_TYPE = /^(?:media_type|mime_?[tT]ype)$/;

export const isFixed = (key: string): boolean => FIXED.test(key);

/** A label is never masked, though a password may be the same word, such as `user`. */
export const isLabel = (key: string, value: string): boolean =>
  LABEL.test(key) && KEYWORD.test(value);
