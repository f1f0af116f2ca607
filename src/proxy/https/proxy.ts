// The HTTPS proxy of one delivery. It serves the hosts that a value is bound to.
import { randomBytes } from "node:crypto";
import { coversHost, hostsIn } from "../../model/hosts/hosts.js";
import { Secret } from "../../model/secret.js";
import type { ProxiedValue } from "../bound-value.js";
import type { ProxyGrant } from "../caller-side.js";
import type { ProxyGroup } from "../group.js";
import { BoundHost } from "./bound-host.js";
import { PRELOAD_VARIABLE, writePreload } from "./preload.js";
import { HttpsProxy, type ServedHosts } from "./server.js";
import { trustVariables } from "./trust.js";

export async function startHttpsProxy(
  values: ProxiedValue[],
  group: ProxyGroup,
): Promise<ProxyGrant["https"]> {
  const hosts = hostsIn(
    values.flatMap(({ bound }) => bound.routes),
    "https",
  );
  const served: ServedHosts = {
    names: hosts.map(({ name }) => name),
    serve: (destination, dialer) =>
      hosts.some((host) => coversHost(host, destination))
        ? new BoundHost(destination, values, dialer, group)
        : undefined,
  };
  const password = randomBytes(16).toString("hex");
  const proxy = new HttpsProxy(served, password, group);
  const address = await proxy.listen();
  const { env } = group.context;
  const write = group.write.bind(group);
  Object.assign(group.variables, trustVariables(proxy.authority.certificate, env, write), {
    HTTPS_PROXY: address,
    https_proxy: address,
    [PRELOAD_VARIABLE]: address,
  });
  group.passwords.push({ name: "PROXY_PASSWORD", secret: new Secret(password) });
  return { hosts, preload: writePreload(hosts, env, write) };
}
