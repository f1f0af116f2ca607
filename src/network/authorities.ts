import { existsSync, readFileSync } from "node:fs";
import tls from "node:tls";
import type { Env } from "../os/folders.js";

/** Where Debian, Fedora, SUSE, and Alpine or macOS keep their roots. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** The roots that this machine trusts, in PEM. Node's own serve only if the system has none. */
export function systemAuthorities(env: Env): string[] {
  const exists = (file: string | undefined): file is string =>
    file !== undefined && existsSync(file);
  const bundle = [env.SSL_CERT_FILE, ...SYSTEM_BUNDLES].find(exists);
  const files = [bundle, env.NODE_EXTRA_CA_CERTS].filter(exists);
  return [
    ...(bundle ? [] : tls.rootCertificates),
    ...[...new Set(files)].map((file) => readFileSync(file, "utf8")),
  ];
}
