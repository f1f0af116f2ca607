import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, onTestFinished } from "vitest";
import { Secret } from "../../src/model/secret.js";
import { reachProxies } from "../../src/proxy/caller-side.js";
import { startProxies } from "../../src/proxy/proxies.js";
import { issueCertificate, startApi, startCompanyProxy } from "./hosts.js";

export const token = (prefix = "sk_test_") =>
  prefix + randomBytes(60).toString("base64").replace(/\W/g, "").slice(0, 40);

/** Call it once for each file. */
export function certificateForFile() {
  const certificate = issueCertificate();
  afterAll(certificate.remove);
  return certificate;
}

/** An API that every name leads to, by way of a company's proxy. */
export async function startInternet(certificate, options?) {
  const api = await startApi(certificate.tls, options);
  const company = await startCompanyProxy(api.port);
  onTestFinished(() => void (api.stop(), company.stop()));
  return { api, company, env: { HTTPS_PROXY: company.address, SSL_CERT_FILE: certificate.root } };
}

/** Runs one lane's proxies in this process. `values` are `{VARIABLE: {value, hosts, requests, reread}}`. */
export async function proxyFor(values, env = {}, settings = {}) {
  const bound = Object.entries(values).map(([name, { value, hosts, requests, reread }]) => ({
    lane: "lane",
    field: name.toLowerCase(),
    variables: [name],
    value: new Secret(value),
    routes: [{ hosts, requests }],
    reread: reread && (async () => new Secret(reread())),
  }));
  const named = Object.entries(settings).map(([name, text]) => ({
    name,
    secret: new Secret(text),
  }));
  const uses = [];
  const HOME = mkdtempSync(join(tmpdir(), "warden-home-"));
  onTestFinished(() => rmSync(HOME, { recursive: true, force: true }));
  env = { HOME, ...env };
  const proxies = await startProxies([{ bound, settings: named }], {
    env,
    onUse: (use, times) => uses.push(...Array(times).fill(use)),
  });
  let closing;
  const close = () => (closing ??= proxies.close());
  onTestFinished(close);
  const given = [
    ...named,
    ...bound.map((each) => ({ name: each.variables[0], secret: proxies.standIns.get(each) })),
    ...(await reachProxies(proxies.grant, env, false)),
  ];
  const variables = {
    ...env,
    ...Object.fromEntries(given.map(({ name, secret }) => [name, secret.reveal()])),
  };
  const run = (program, args, options = {}) =>
    execa(program, args, {
      reject: false,
      extendEnv: false,
      input: "",
      ...options,
      env: { PATH: process.env.PATH, ...variables, ...options.env },
    });
  return {
    ...proxies,
    close,
    variables,
    /** Closes the proxies, which have then reported all. */
    uses: () => close().then(() => uses),
    run,
    sh: (script, options?) => run("sh", ["-c", script], options),
    node: (script) => run(process.execPath, ["-e", script]),
  };
}
