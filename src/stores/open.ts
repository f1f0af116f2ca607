import type { Context } from "../context.js";
import type { Catalog } from "../model/catalog.js";
import type { Store } from "../model/store.js";

export async function openStore(
  context: Context,
  catalog: Pick<Catalog, "store" | "name" | "lanes">,
): Promise<Store> {
  if (catalog.store === "local") {
    const { LocalStore } = await import("./local/store.js");
    return new LocalStore(context.folders);
  }
  const { OpenBaoStore } = await import("./openbao/store.js");
  return new OpenBaoStore(context, catalog);
}
