// What one rule of a lane's `requests` covers.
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
export function matchesPath(pattern: string, path: string): boolean {
  const wanted = pattern.split("/");
  const segments = path.split("/");
  const fits = pattern.endsWith("*")
    ? segments.length >= wanted.length
    : segments.length === wanted.length;
  return fits && wanted.every((each, at) => matchesSegment(each, segments[at] ?? ""));
}

export function methodAndPath(rule: string): [method: string, path: string] {
  const [method = "", path = ""] = rule.split(/ +/);
  return [method.toUpperCase(), path];
}

/** Whether `outer` allows every request that `inner` does. */
export function coversRule(outer: string, inner: string): boolean {
  const [outerMethod, outerPath] = methodAndPath(outer);
  const [innerMethod, innerPath] = methodAndPath(inner);
  return (
    (outerMethod === "*" || outerMethod === innerMethod) &&
    (outerPath.endsWith("*") || !innerPath.endsWith("*")) &&
    matchesPath(outerPath, innerPath)
  );
}
