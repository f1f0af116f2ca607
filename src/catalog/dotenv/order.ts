// In which order a folder's dotenv files override one another.
import { fileOf, filesFor, layerOf } from "../../model/catalog/layers.js";

export interface Loading {
  /** Next lets `.env.local` win over `.env.MODE`, and skips it in tests. Vite and most others do neither. */
  foldersInNextOrder: readonly string[];
}

/** The files that count in an environment, the weakest first. */
function orderIn(
  folder: string,
  environment: string | undefined,
  { foldersInNextOrder }: Loading,
): string[] {
  const files = filesFor(folder, environment);
  if (environment === undefined || !foldersInNextOrder.includes(folder)) return files;
  const [base, local, own, ownLocal] = files as [string, string, string, string];
  return environment === "test" ? [base, own, ownLocal] : [base, own, local, ownLocal];
}

/** Those of `present` whose lanes the lane of `file` has to extend. */
export function filesBelow(file: string, present: ReadonlySet<string>, loading: Loading): string[] {
  const allBelow = (upper: string): string[] => {
    const layer = layerOf(upper);
    const order = layer ? orderIn(layer.folder, layer.environment, loading) : [upper];
    return order.slice(0, order.indexOf(upper)).filter((each) => present.has(each));
  };
  const below = allBelow(file);
  return below.filter((each) => !below.flatMap(allBelow).includes(each));
}

/**
 * `run` takes the lane that is last in the usual order. Where Next's order differs from that, these
 * files need a lane even if they do not exist, so that its `extends` can give the right order.
 */
export function topLayersNeeded(
  present: ReadonlySet<string>,
  { foldersInNextOrder }: Loading,
): string[] {
  const modeLayers = [...present]
    .flatMap((file) => layerOf(file) ?? [])
    .filter(({ environment }) => environment && environment !== "test");
  return foldersInNextOrder
    .filter((folder) => present.has(fileOf({ folder, isLocal: true })))
    .flatMap((folder) => [
      fileOf({ folder, environment: "test", isLocal: false }),
      ...modeLayers
        .filter((layer) => layer.folder === folder)
        .map((layer) => fileOf({ ...layer, isLocal: true })),
    ]);
}
