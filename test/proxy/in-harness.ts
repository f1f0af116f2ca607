import { onTestFinished } from "vitest";
import { issueCertificate, startApi } from "./hosts.js";

export const CALL_HOST = "warden access api --exec -- sh call.sh";

/** Binds the `api` lane of a harness's project to a host on loopback. The host says whether it got the value. Returns options for the session. */
export async function bindToHost(project) {
  const certificate = issueCertificate();
  const api = await startApi(certificate.tls);
  onTestFinished(() => (api.stop(), certificate.remove()));
  api.handle = ({ headers }, response) =>
    response.end(headers.authorization === project.stored ? "got the value" : "");
  const host = `127.0.0.1:${api.port}`;
  project.setCatalog({
    lanes: [{ id: "api", path: "shop/api", env: { API_KEY: "value" }, hosts: [host] }],
  });
  project.write("call.sh", `curl -sS -H "Authorization: $API_KEY" https://${host}\n`);
  return { env: { NODE_EXTRA_CA_CERTS: certificate.root } };
}
