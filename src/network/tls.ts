// Which roots a TLS connection trusts. Parsing all of the system's takes longer than most requests,
// so the root that last vouched for the host is tried first.
import { X509Certificate } from "node:crypto";
import { isIP, type Socket } from "node:net";
import { join } from "node:path";
import tls, { type DetailedPeerCertificate, type SecureContext, type TLSSocket } from "node:tls";
import { readCache, writeCache } from "../os/cache.js";
import { type Env, findFolders } from "../os/folders.js";
import { systemAuthorities } from "./authorities.js";
import { bareHostname } from "./proxy.js";

/** For every connection of one dialer. Certificates and keys are in PEM. */
export interface TlsSettings {
  /** Trusted beside the system's. */
  extraRoots?: string[];
  cert?: string;
  key?: string;
  /** The name to ask for and verify, in place of the host's. */
  serverName?: string;
  skipsVerification?: boolean;
}

/** For one connection. */
export interface TlsTerms {
  protocols?: string[];
  /** In PEM. They are trusted in place of all others. */
  onlyRoots?: string;
  /** Counts only with `onlyRoots`, since a public authority vouches for anyone under some name. */
  acceptsAnyName?: boolean;
  /** What to tell the user if the certificate is not trusted. */
  hint?: string;
}

interface Roots {
  context: SecureContext;
  /** Whether there are no more to try if these fail. */
  areAll: boolean;
}

const ONE_CERTIFICATE = /^-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----$/;

export class TlsConnector {
  readonly #rootsByHost = new Map<string, Roots>();
  #allRoots: Roots | undefined;

  constructor(
    private readonly env: Env,
    private readonly settings: TlsSettings = {},
  ) {}

  start(plain: Socket, url: URL, terms: TlsTerms): { socket: TLSSocket; hasAllRoots: boolean } {
    const { onlyRoots, acceptsAnyName } = terms;
    const roots = onlyRoots ? this.#parse([onlyRoots], true) : this.rootsFor(url);
    const host = bareHostname(url);
    plain.allowHalfOpen = false;
    const socket = tls.connect({
      socket: plain,
      host,
      servername: this.settings.serverName ?? (isIP(host) ? undefined : host),
      ALPNProtocols: terms.protocols,
      secureContext: roots.context,
      // Always explicit, or NODE_TLS_REJECT_UNAUTHORIZED would decide.
      rejectUnauthorized: !this.settings.skipsVerification,
      // Node calls this once it has verified the chain.
      checkServerIdentity: (name, certificate) => {
        if (onlyRoots && acceptsAnyName) return undefined;
        if (roots === this.#allRoots) this.#saveRoot(url, certificate as DetailedPeerCertificate);
        return tls.checkServerIdentity(name, certificate);
      },
    });
    return { socket, hasAllRoots: roots.areAll };
  }

  rootsFor(url: URL): Roots {
    const known = this.#rootsByHost.get(url.host);
    if (known) return known;
    const likely = [...(this.settings.extraRoots ?? []), ...this.#savedRoot(url)];
    if (likely.length === 0) return this.useAllRootsFor(url);
    const roots = this.#parse(likely, false);
    this.#rootsByHost.set(url.host, roots);
    return roots;
  }

  useAllRootsFor(url: URL): Roots {
    const { extraRoots = [] } = this.settings;
    this.#allRoots ??= this.#parse([...extraRoots, ...systemAuthorities(this.env)], true);
    this.#rootsByHost.set(url.host, this.#allRoots);
    return this.#allRoots;
  }

  #parse(ca: string[], areAll: boolean): Roots {
    const { cert, key } = this.settings;
    return { context: tls.createSecureContext({ ca, cert, key }), areAll };
  }

  #cacheFile({ host }: URL): string {
    return join(findFolders(this.env).cache, "tls-roots", encodeURIComponent(host));
  }

  /** Anyone could have written the cache, so it counts only if the system trusts that root now. */
  #savedRoot(url: URL): string[] {
    const root = readCache(this.#cacheFile(url))?.toString() ?? "";
    if (!ONE_CERTIFICATE.test(root)) return [];
    return systemAuthorities(this.env).some((bundle) => bundle.includes(root)) ? [root] : [];
  }

  #saveRoot(url: URL, certificate: DetailedPeerCertificate): void {
    const issuer = certificate.issuerCertificate as DetailedPeerCertificate | undefined;
    if (issuer && issuer !== certificate) {
      this.#saveRoot(url, issuer);
      return;
    }
    const pem = new X509Certificate(certificate.raw).toString().trim();
    writeCache(this.#cacheFile(url), () => Buffer.from(pem));
  }
}
