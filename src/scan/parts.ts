import type { HeldByProject } from "../detect/chance.js";
import { FRAGMENT, type NamedPart, partsOf } from "../mask/forms/forms.js";
import type { SoughtValue } from "../model/history/exposure.js";

/**
 * The parts to look for, each named by the index of its value. A part that lies inside another version of its
 * field is also listed first under that version's name. Otherwise the two would seem to be different secrets
 * that share a stretch, and a shared stretch is no evidence.
 */
export function partsToSeek(values: readonly SoughtValue[], project?: HeldByProject): NamedPart[] {
  const byField = new Map<string, NamedPart[]>();
  const named = values.map(({ field, secret }, at) => ({ name: String(at), key: field, secret }));
  for (const part of partsOf(named, project)) {
    const { lane, field } = values[Number(part.name)] as SoughtValue;
    const key = `${lane}\0${field}`;
    const parts = byField.get(key) ?? [];
    parts.push(part);
    byField.set(key, parts);
  }
  return [...byField.values()].flatMap((parts) => {
    if (parts[0]?.name === parts.at(-1)?.name) return parts;
    // Of equal parts, the first gives its name to the forms.
    const distinct = [...new Map(parts.toReversed().map((part) => [part.text, part])).values()];
    const contained = distinct.flatMap((part) => {
      if (part.text.length < FRAGMENT) return [];
      const outer = distinct.find((other) => other !== part && other.text.includes(part.text));
      return outer ? { ...part, name: outer.name } : [];
    });
    return [...contained, ...parts];
  });
}
