import { type ServedLane, variablesOf } from "../model/catalog/catalog.js";
import type { Fields } from "../model/secret.js";

export function hasVariable(lane: ServedLane, name: string): boolean {
  return variablesOf(lane).some(([variable]) => variable === name);
}

/** A variable that the lane lacks would get a field of its own name. */
export function fieldOf(lane: ServedLane, name: string): string {
  return new Map(variablesOf(lane)).get(name) ?? name;
}

export function onlyFields(fields: Fields, isKept: (field: string) => boolean): Fields {
  return new Map([...fields].filter(([field]) => isKept(field)));
}
