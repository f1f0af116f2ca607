// Which HTTP requests get a value, under a lane's `requests`.
import { matchesPath, methodAndPath } from "../model/hosts/request-rules.js";

interface RequestLine {
  method: string;
  /** The path and query, as sent. */
  target: string;
  headerNames: readonly string[];
}

/** Some servers take the method or the path from these. */
const OVERRIDES = /^x-(?:http-method(?:-override)?|method-override|original-url|rewrite-url)$/i;
const DOT_SEGMENT = /\/\.{1,2}(?:[/;]|$)/;

/** A path as the most obliging server would read it. */
function decoded(path: string): string {
  const byte = (_: string, hex: string): string => String.fromCharCode(parseInt(hex, 16));
  return path.replace(/%(?:25)*([\da-f]{2})/gi, byte).replaceAll("\\", "/");
}

/** A rule has to match the path both as sent and decoded, since a server may go by either. */
export function allowsRequest(rules: readonly string[] | undefined, request: RequestLine): boolean {
  if (!rules) return true;
  const [path = ""] = request.target.split("?", 1);
  const isDisguised =
    path.includes("#") ||
    DOT_SEGMENT.test(decoded(path)) ||
    request.headerNames.some((name) => OVERRIDES.test(name));
  return (
    !isDisguised &&
    rules
      .map(methodAndPath)
      .some(
        ([method, pattern]) =>
          (method === "*" || method === request.method) &&
          matchesPath(pattern, path) &&
          matchesPath(decoded(pattern), decoded(path)),
      )
  );
}
