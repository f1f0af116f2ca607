import { escapeRegExp } from "../../text/text.js";

const MAX_WILDCARDS = 8;

/** Whether a shell pattern names `path`. With `dotFiles`, a wildcard also matches a leading dot. */
export function matchesGlob(pattern: string, path: string, dotFiles = false): boolean {
  // Most patterns fail on their plain ends, which spares the hook compiling an expression.
  const plainEnd = pattern.slice(
    Math.max(...["*", "?", "]", "}"].map((mark) => pattern.lastIndexOf(mark))) + 1,
  );
  if (!path.endsWith(plainEnd.slice(1))) return false;
  const tokens =
    pattern.match(/\*\*\/|\*+|\[[^\]/]{1,64}\]|\{[^{}]{0,256},[^{}]{0,256}\}|./gs) ?? [];
  // More would let the matcher backtrack for minutes.
  if (tokens.filter((token) => /^[*{]/.test(token)).length > MAX_WILDCARDS) return false;
  const noDot = dotFiles ? "" : "(?!(?<![^/])\\.)";
  const translate = (token: string): string => {
    if (token === "**/") return `(?:${noDot}[^/]*/)*`;
    if (token.startsWith("*")) return `${noDot}[^/]*`;
    if (token === "?") return `${noDot}[^/]`;
    if (/^\[./.test(token)) return token.replace("[!", "[^").replaceAll("\\", "\\\\");
    if (/^\{./.test(token))
      return `(?:${token.slice(1, -1).split(",").map(escapeRegExp).join("|")})`;
    return escapeRegExp(token);
  };
  try {
    return new RegExp(`^${tokens.map(translate).join("")}$`, "s").test(path);
  } catch {
    // A range such as [z-a] matches nothing.
    return false;
  }
}
