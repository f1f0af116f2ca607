// Has the usual clients trust a proxy's authority, beside the roots that they trusted before.
import { systemAuthorities } from "../../network/authorities.js";
import { readIfPresent } from "../../os/files.js";
import type { Env } from "../../os/folders.js";

/** Each names a file that replaces its client's roots. */
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "AWS_CA_BUNDLE",
  "CARGO_HTTP_CAINFO",
  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
  "HTTPLIB2_CA_CERTS",
  "DENO_CERT",
  "npm_config_cafile",
];

const CERTIFICATE = /-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]+-----END \1-----/g;

function textOf(file: string | undefined): string {
  try {
    return (file && readIfPresent(file)?.toString()) ?? "";
  } catch {
    return "";
  }
}

/** Only certificates are copied, since such a file may also hold a key. */
function bundleOf(texts: readonly string[]): string {
  return `${[...new Set(texts.flatMap((text) => text.match(CERTIFICATE) ?? []))].join("\n")}\n`;
}

/** Saves a private file, and returns its path. */
export type WriteFile = (name: string, text: string) => string;

export function trustVariables(
  authority: string,
  env: Env,
  write: WriteFile,
): Record<string, string> {
  const ownFiles = [...new Set(BUNDLE_VARIABLES.map((name) => env[name]))];
  const bundle = write(
    "roots.pem",
    bundleOf([authority, ...systemAuthorities(env), ...ownFiles.map(textOf)]),
  );
  const wgetSettings = `${textOf(env.SYSTEM_WGETRC ?? "/etc/wgetrc")}\nca_certificate = ${bundle}\n`;
  return {
    ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
    // This one adds to Node's roots, and each certificate in it slows every start.
    NODE_EXTRA_CA_CERTS: write("extra.pem", bundleOf([authority, textOf(env.NODE_EXTRA_CA_CERTS)])),
    // The user's own .wgetrc is still read.
    SYSTEM_WGETRC: write("wgetrc", wgetSettings),
  };
}
