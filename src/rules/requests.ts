// Which HTTP requests get a value, under a lane's `requests`.
export interface RequestLine {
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

/** Takes no longer for many stars than for one, unlike a regular expression. */
function matchesSegment(pattern: string, segment: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined || !segment.startsWith(first)) return pattern === segment;
  let at = first.length;
  for (const piece of pieces) {
    const found = segment.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return segment.length - last.length >= at && segment.endsWith(last);
}

/** A `*` stands for part of one segment, and at the end for all that follows. */
function matchesPath(pattern: string, path: string): boolean {
  const [wanted, segments] = [pattern.split("/"), path.split("/")];
  const fits = pattern.endsWith("*") ? segments.length >= wanted.length : segments.length === wanted.length;
  return fits && wanted.every((each, at) => matchesSegment(each, segments[at] ?? ""));
}

function partsOf(rule: string): [method: string, path: string] {
  const [method = "", path = ""] = rule.split(/ +/);
  return [method.toUpperCase(), path];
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
      .map(partsOf)
      .some(
        ([method, pattern]) =>
          (method === "*" || method === request.method) &&
          matchesPath(pattern, path) &&
          matchesPath(decoded(pattern), decoded(path)),
      )
  );
}

/** Whether `outer` allows every request that `inner` does. */
export function coversRule(outer: string, inner: string): boolean {
  const [[outerMethod, outerPath], [innerMethod, innerPath]] = [partsOf(outer), partsOf(inner)];
  return (
    (outerMethod === "*" || outerMethod === innerMethod) &&
    (outerPath.endsWith("*") || !innerPath.endsWith("*")) &&
    matchesPath(outerPath, innerPath)
  );
}
