export const MARKER_PREFIX = "[warden:masked";

/** What stands in the output in place of a value. */
export function marker(name: string): string {
  return `${MARKER_PREFIX} ${name}]`;
}

export const REMOVED = "[removed]";
