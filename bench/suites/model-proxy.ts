// What the session's proxy adds to a model request, over TLS on both sides.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { Agent, createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Dialer } from "../../src/network/dial.js";
import { loopbackCertificate } from "../certificate.js";
import { compare, target } from "../measure.js";
import { answerAsProvider, post, timeRequests, VALUES } from "../model-requests.js";
import { standInHarness, startSession } from "../session.js";
import type { Workbench } from "../workbench.js";

export async function run(workbench: Workbench): Promise<void> {
  const project = workbench.project({ lanes: [] });
  writeFileSync(join(project.cwd, ".env"), VALUES.map((value, at) => `V${at}=${value}\n`).join(""));
  project.run(["import", ".env", "--remove"]);
  const harness = standInHarness(project, "exit 0");
  const start = ["session", "--", harness];
  const [alone = NaN, , proxied = NaN] = compare("A harness that ends at once", [
    { name: "by itself", command: [harness], env: project.env },
    project.person("by a base URL", start, { env: { ANTHROPIC_BASE_URL: "https://model.test" } }),
    project.person("by the proxy", start),
  ]);
  target("ms added to the start and the end", proxied - alone, { atMost: 100 });

  const { key, certificate } = loopbackCertificate(workbench.folder);
  const cert = readFileSync(certificate);
  const provider = createServer({ key: readFileSync(key), cert }, answerAsProvider);
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const { port } = provider.address() as AddressInfo;
  const address = `https://127.0.0.1:${port}`;
  const session = await startSession(workbench, project, {
    CLAUDE_CODE_USE_FOUNDRY: "1",
    ANTHROPIC_FOUNDRY_BASE_URL: address,
    SSL_CERT_FILE: certificate,
  });
  const { HTTPS_PROXY = "", NODE_EXTRA_CA_CERTS = "" } = session.env;
  const dialer = new Dialer({}, { proxyFor: () => new URL(HTTPS_PROXY) });
  const socket = await dialer.open({ name: "127.0.0.1", port });
  const tunnel = new Agent({ keepAlive: true, socket, ca: readFileSync(NODE_EXTRA_CA_CERTS) });
  const direct = new Agent({ keepAlive: true, ca: cert });
  await timeRequests(
    (path, body) => post(address + path, body, tunnel),
    (path, body) => post(address + path, body, direct),
  );
  await session.end();
  provider.closeAllConnections();
  provider.close();
}
