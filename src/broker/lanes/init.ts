import { join } from "node:path";
import { createCatalog } from "../../catalog/create.js";
import { CATALOG_NAME, namedCatalogFile } from "../../catalog/load.js";
import type { Catalog } from "../../model/catalog/catalog.js";
import { usualStore } from "../../stores/stores.js";
import type { Call } from "../call.js";

interface NewCatalog {
  file: string;
  name: string;
  store: Catalog["store"];
  schemaName?: string;
  /** The variable that names a server, if one does. */
  address?: string;
}

export function init(call: Call, request: { store?: Catalog["store"] }): NewCatalog {
  const { binding, env } = call;
  const file = call.session
    ? call.catalogFile().file
    : (namedCatalogFile(binding, binding.cwd()) ?? join(binding.cwd(), CATALOG_NAME));
  const { address, store: usual } = usualStore(env);
  const { store = usual } = request;
  const created = createCatalog(file, store);
  call.audit({ event: "catalog", mode: "init", outcome: "ok" });
  return { file, store, address, ...created };
}
