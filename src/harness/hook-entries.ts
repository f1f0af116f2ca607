// The parts of a hook's configuration that several harnesses share.

export const HOOK_TIMEOUT_SECONDS = 10;
/** Longer, since a harness passes the output on unmasked when the hook times out. */
export const OUTPUT_TIMEOUT_SECONDS = 60;

/** The entry of a harness that puts its hooks in groups. */
export function hookGroup(command: string, timeout = HOOK_TIMEOUT_SECONDS): object {
  return { hooks: [{ type: "command", command, timeout }] };
}
