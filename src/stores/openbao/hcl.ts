/** Text that stays inside its HCL string, or on its comment's line. The catalog's schema has ruled out globs. */
export function escapeHcl(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** The capabilities on each path, for rules that are laid out as the templates have them. */
export function parseRules(policy: string): Record<string, string[]> {
  const rules = [...policy.matchAll(/^path "((?:[^"\\]|\\.)*)" \{ capabilities = \[(.*?)\]/gm)];
  return Object.fromEntries(
    rules.map(([, path = "", held = ""]) => [path.replace(/\\(.)/g, "$1"), held.match(/\w+/g) ?? []]),
  );
}
