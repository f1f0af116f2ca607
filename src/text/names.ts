/** A name made of ASCII letters, digits and dashes. Empty if `text` has none. */
export function slug(text: string): string {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();
  return plain
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
}

/** `name`, or the first of name-2, name-3 and so on that is free. It is then taken. */
export function claim(name: string, taken: Set<string>, separator = "-"): string {
  let free = name;
  for (let suffix = 2; taken.has(free); suffix++) free = `${name}${separator}${suffix}`;
  taken.add(free);
  return free;
}
