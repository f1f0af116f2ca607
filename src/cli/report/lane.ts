import { type Catalog, isServed, type Lane } from "../../model/catalog/catalog.js";

export const ADD_COMMAND =
  "warden catalog add --id ID --title TITLE --path PATH --env VARIABLE=field";

export function interimNote({ interim }: Lane): string | undefined {
  return (
    interim && `served on behalf of ${interim.owner}, its intended owner, until ${interim.until}`
  );
}

export function provides(lane: Lane): string {
  if (lane.status === "draft") return "(draft)";
  if (!isServed(lane)) return "(routed)";
  const names = Object.keys(lane.files ? { ...lane.env, ...lane.files } : (lane.env ?? {}));
  return names.length > 3 ? `${names.slice(0, 2).join(",")},+${names.length - 2}` : names.join(",");
}

export function describeStore(store: Catalog["store"]): string {
  return store === "local"
    ? "the local store, encrypted on this machine"
    : "your OpenBao or Vault server";
}
