// The one policy that catalogs share. Each deny carries a comment that says whose it is.
import { type Catalog, type ServedLane, servedLanes } from "../../../model/catalog/catalog.js";
import { dataPath, type SecretRef } from "../../../model/store.js";
import { BOUNDARY_POLICY } from "../access/names.js";
import { renderTemplate, type TemplateRow } from "./template.js";

export const WRITTEN_BY = "# Written by `warden policy apply`";

/** Holds the denies of catalogs that were removed, until another takes the secret over. No catalog can have this name. */
export const RETIRED = "-";

export interface HighRiskClaim extends SecretRef {
  /** The catalog's name, or "" for one without. */
  catalog: string;
}

/** The secrets that a published lane calls low risk. Every other secret of the catalog is denied. */
function lowPaths(catalog: Catalog): Set<string> {
  const isLow = (lane: ServedLane): boolean => lane.risk === "low" && lane.status !== "draft";
  return new Set(servedLanes(catalog).filter(isLow).map(dataPath));
}

export function claimsOf(catalog: Catalog): HighRiskClaim[] {
  const low = lowPaths(catalog);
  const denied = servedLanes(catalog).filter((lane) => !low.has(dataPath(lane)));
  return denied.map(({ engine, mount, path }) => ({
    catalog: catalog.name ?? "",
    engine,
    mount,
    path,
  }));
}

export function renderBoundary(claims: readonly HighRiskClaim[]): string {
  const row = ({ catalog, engine, mount, path }: HighRiskClaim): TemplateRow => {
    const claim = new URLSearchParams({ mount, path, engine, catalog })
      .toString()
      .replaceAll("%2F", "/");
    return { mount, path, claim };
  };
  const rules = renderTemplate(BOUNDARY_POLICY, {
    kv2: claims.filter(({ engine }) => engine === "kv2").map(row),
    other: claims.filter(({ engine }) => engine !== "kv2").map(row),
  });
  return `${WRITTEN_BY}, format 1. Edit a catalog, not this.\n${rules}`;
}

export function parseClaims(policy: string): HighRiskClaim[] {
  return [...policy.matchAll(/^# secret: (mount=\S+)/gm)].map(([, claim]) => {
    const {
      mount = "",
      path = "",
      engine,
      catalog = "",
    } = Object.fromEntries(new URLSearchParams(claim));
    return { catalog, mount, path, engine: engine as SecretRef["engine"] };
  });
}

/** A secret whose lane was removed is still secret, so a deny ends only when its own catalog calls it low. */
export function mergedBoundary(existing: string, catalog: Catalog, prune = false): string {
  const low = lowPaths(catalog);
  const served = new Set(servedLanes(catalog).map(dataPath));
  const stays = (claim: HighRiskClaim): boolean =>
    claim.catalog === RETIRED
      ? !served.has(dataPath(claim))
      : claim.catalog !== (catalog.name ?? "") || !(prune || low.has(dataPath(claim)));
  return renderBoundary([...parseClaims(existing).filter(stays), ...claimsOf(catalog)]);
}

/** Without that catalog's claims. Unless pruned, a secret that no other catalog holds stays denied. */
export function boundaryWithout(existing: string, name: string, prune = false): string {
  const claims = parseClaims(existing);
  const others = claims.filter(({ catalog }) => catalog !== name);
  const held = new Set(others.map(dataPath));
  const left = prune ? [] : claims.filter((claim) => !held.has(dataPath(claim)));
  return renderBoundary([...others, ...left.map((claim) => ({ ...claim, catalog: RETIRED }))]);
}
