import { X509Certificate } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import tls, { type DetailedPeerCertificate, type PeerCertificate } from "node:tls";
import { readCache, writeCache } from "../os/cache.js";
import { type Env, findFolders } from "../os/folders.js";

/** Where Debian, Fedora, SUSE, and Alpine or macOS keep the roots that bao trusts. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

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

function rootCacheFile(env: Env, { host }: URL): string {
  return join(findFolders(env).cache, "tls-roots", encodeURIComponent(host));
}

/** The root that last vouched for this host, if the system still trusts it. It spares parsing all the others. */
export function rememberedRoot(env: Env, url: URL): string[] {
  const root = readCache(rootCacheFile(env, url))?.toString() ?? "";
  const isOneCertificate = /^-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----$/.test(root);
  return isOneCertificate && systemAuthorities(env).some((bundle) => bundle.includes(root))
    ? [root]
    : [];
}

/** Node's check of the server's name, which runs once the chain is verified, and notes the chain's root. */
export function rememberRoot(env: Env, url: URL): typeof tls.checkServerIdentity {
  return (name, certificate) => {
    let root = certificate as Partial<DetailedPeerCertificate> & PeerCertificate;
    while (root.issuerCertificate && root.issuerCertificate !== root) root = root.issuerCertificate;
    writeCache(rootCacheFile(env, url), () =>
      Buffer.from(new X509Certificate(root.raw).toString().trim()),
    );
    return tls.checkServerIdentity(name, certificate);
  };
}
