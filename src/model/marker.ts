export const MARKER_PREFIX = "[warden:masked";

/** What stands in the output in place of a value. */
export function marker(name: string): string {
  return `${MARKER_PREFIX} ${name}]`;
}

/** Any whole marker. */
export const MARKERS = /\[warden:masked [^[\]\n]{1,512}\]/g;

export const REMOVED = "[removed]";

/**
 * What `scan --redact` repeats over a value. Plain letters keep base64, YAML, a URL or a shell
 * word valid, and these ones can be recognised when a model writes them back.
 */
export const FILLER = "xWARDENx";
