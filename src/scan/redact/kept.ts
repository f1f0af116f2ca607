// Which files `scan --redact` leaves alone, because someone's work may depend on the value there.
import { basename } from "node:path";
import { secretFiles } from "../../audit/secret-files.js";
import type { Folders } from "../../os/folders.js";
import { realPath } from "../../os/paths.js";
import { type HarnessPlaces, isAtOrBelow } from "../places.js";

export interface RedactionTargets {
  /** As the person named them. None means the harnesses' places. */
  paths: readonly string[];
  places: HarnessPlaces;
  folders: Folders;
  catalogFile: string;
}

/** Dotenv files, keys, logins, and the settings of a harness in some other project. */
const HOLDS_CREDENTIALS =
  /^(?:\.env(?:rc|\..*)?|.*\.(?:env|pem|key|tfvars)|id_\w+|\.(?:npmrc|netrc|pgpass|pypirc|vault-token|git-credentials)|\.?credentials(?:\.json)?|auth\.json|\.?mcp\.json|settings(?:\.local)?\.json|config\.toml)$/;

/** Gives a function that says why a file must not be overwritten, if it must not. */
export function whyKept({
  paths,
  places,
  folders,
  catalogFile,
}: RedactionTargets): (path: string) => string | undefined {
  const own = [folders.config, folders.data, folders.state, folders.cache, catalogFile].map(
    realPath,
  );
  const named = paths.map(realPath);
  const delivered = secretFiles(folders).map(({ file }) => file);
  return (path) => {
    const real = realPath(path);
    if (isAtOrBelow(own, real)) return "it is one of warden's own files";
    if (named.includes(real)) return undefined;
    if (named.length > 0 && !isAtOrBelow(named, real))
      return "a link leads to it; name it to overwrite it";
    const name = basename(real);
    const isNamedAsSetting = HOLDS_CREDENTIALS.test(name) || places.isSettingsName(name);
    const isSetting =
      !places.isRecord(real) && (named.length === 0 || places.includes(real) || isNamedAsSetting);
    return isSetting || delivered.includes(real)
      ? "the value may be there on purpose; replace it yourself, or name the file to overwrite it"
      : undefined;
  };
}
