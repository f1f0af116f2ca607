// What the local store keeps inside its sealed files.
import { type Fields, Secret } from "../../model/secret.js";
import type { Annotations } from "../../model/store.js";
import { fileNameFor } from "./sealed-files.js";

type StoredFields = [name: string, text: string, isJson: boolean][];

export interface SecretRecord {
  path: string;
  annotations: Annotations;
  /** Oldest first, and never empty. */
  versions: { version: number; createdAt: string; deleted: boolean; fields: StoredFields }[];
}

export interface WrapRecord {
  expiresAt: number;
  fields: StoredFields;
}

export function storeFields(fields: Fields): StoredFields {
  return [...fields].map(([name, value]) => [name, value.reveal(), value.isJson]);
}

export function loadFields(stored: StoredFields): Fields {
  return new Map(stored.map(([name, text, isJson]) => [name, new Secret(text, isJson)]));
}

export function wrapFileName(token: Secret): string {
  return fileNameFor(token.reveal());
}
