import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** The files of a self-signed certificate for 127.0.0.1. */
export function loopbackCertificate(folder: string): { key: string; certificate: string } {
  const key = join(folder, "tls.key");
  const certificate = join(folder, "tls.pem");
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=bench";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", key, "-out", certificate];
  execFileSync("openssl", [...request.split(" "), ...names, ...files], { stdio: "ignore" });
  return { key, certificate };
}
