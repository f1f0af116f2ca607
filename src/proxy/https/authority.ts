// A certificate authority for one call. Its key stays in memory, and it can vouch for no other hosts.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign } from "node:crypto";
import { isIPv4 } from "node:net";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { isBareIPv6 } from "../../network/proxy.js";

const ECDSA_WITH_SHA256 = new x509.AlgorithmIdentifier({ algorithm: "1.2.840.10045.4.3.2" });
const COMMON_NAME = "2.5.4.3";
const DAY_MS = 86_400_000;
/** Within what every client accepts, and longer than a command runs. */
const VALID_DAYS = 365;

interface Party {
  name: x509.Name;
  privateKey: KeyObject;
  publicKey: Buffer;
  keyId: Buffer;
}

function newParty(commonName: string): Party {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const encoded = publicKey.export({ type: "spki", format: "der" });
  const value = new x509.AttributeValue({ utf8String: commonName });
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value });
  return {
    name: new x509.Name([new x509.RelativeDistinguishedName([attribute])]),
    privateKey,
    publicKey: encoded,
    keyId: createHash("sha256").update(encoded).digest().subarray(0, 20),
  };
}

const bytesOf = (buffer: Buffer): ArrayBuffer => new Uint8Array(buffer).buffer;

function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({
    extnID,
    critical,
    extnValue: new OctetString(AsnConvert.serialize(value)),
  });
}

/** In PEM. Python refuses a certificate that lacks the key identifiers. */
function certify(subject: Party, issuer: Party, extensions: x509.Extension[]): string {
  const keyIdentifier = new x509.KeyIdentifier(issuer.keyId);
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    serialNumber: bytesOf(Buffer.concat([Buffer.of(1), randomBytes(15)])),
    signature: ECDSA_WITH_SHA256,
    issuer: issuer.name,
    subject: subject.name,
    validity: new x509.Validity({
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + VALID_DAYS * DAY_MS),
    }),
    subjectPublicKeyInfo: AsnConvert.parse(subject.publicKey, x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions([
      ...extensions,
      extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(subject.keyId)),
      extension(
        x509.id_ce_authorityKeyIdentifier,
        new x509.AuthorityKeyIdentifier({ keyIdentifier }),
      ),
    ]),
  });
  const signed = new Uint8Array(AsnConvert.serialize(tbsCertificate));
  const signatureValue = bytesOf(sign("sha256", signed, issuer.privateKey));
  const certificate = new x509.Certificate({
    tbsCertificate,
    signatureAlgorithm: ECDSA_WITH_SHA256,
    signatureValue,
  });
  const lines = Buffer.from(AsnConvert.serialize(certificate))
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`;
}

const isIP = (name: string): boolean => isIPv4(name) || isBareIPv6(name);

/** A kind of name that is not mentioned would be unconstrained. */
function constraintsFor(names: readonly string[]): x509.NameConstraints {
  const subtrees = (bases: Partial<x509.GeneralName>[]): x509.GeneralSubtrees =>
    new x509.GeneralSubtrees(
      bases.map((base) => new x509.GeneralSubtree({ base: new x509.GeneralName(base) })),
    );
  const domains = names.filter((name) => !isIP(name)).map((name) => name.replace(/^\*\./, ""));
  const addresses = names.filter(isIP).map((name) => `${name}/${isIPv4(name) ? 32 : 128}`);
  return new x509.NameConstraints({
    permittedSubtrees: subtrees([
      ...(domains.length > 0 ? domains : ["invalid"]).map((dNSName) => ({ dNSName })),
      ...addresses.map((iPAddress) => ({ iPAddress })),
    ]),
    excludedSubtrees:
      addresses.length > 0
        ? undefined
        : subtrees([{ iPAddress: "0.0.0.0/0" }, { iPAddress: "::/0" }]),
  });
}

export class Authority {
  readonly certificate: string;
  // Two calls' authorities can share a bundle, where clients tell them apart by name.
  readonly #self = newParty(`warden authority ${randomBytes(4).toString("hex")}`);
  #server: Party | undefined;

  constructor(names: readonly string[]) {
    this.certificate = certify(this.#self, this.#self, [
      extension(
        x509.id_ce_basicConstraints,
        new x509.BasicConstraints({ cA: true, pathLenConstraint: 0 }),
        true,
      ),
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign), true),
      extension(x509.id_ce_nameConstraints, constraintsFor([...new Set(names)]), true),
    ]);
  }

  /** One host at a time, since a certificate's wildcard covers only one label. */
  issue(name: string): { cert: string; key: string } {
    const server = (this.#server ??= newParty("warden proxy"));
    const alternative = new x509.GeneralName(isIP(name) ? { iPAddress: name } : { dNSName: name });
    const cert = certify(server, this.#self, [
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature), true),
      extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
      extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName([alternative])),
    ]);
    return { cert, key: server.privateKey.export({ type: "pkcs8", format: "pem" }).toString() };
  }
}
