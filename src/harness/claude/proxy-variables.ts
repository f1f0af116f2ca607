/** Claude Code's setting for a gateway that changes requests. It leaves out a hash of the unmasked body. */
export const PROXY_VARIABLES = { CLAUDE_CODE_ATTRIBUTION_HEADER: "0" };
