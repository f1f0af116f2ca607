// Each client runs as people type it, with no flag for the proxy or its certificate.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { buffer, json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { startSession } from "../../session/support.js";
import { startApi, startCompanyProxy } from "../../proxy/hosts.js";
import { token } from "../../proxy/support.js";
import { boundProject, certificate } from "./support.js";
import { TOOLS } from "./tools.js";

const API = "https://api.example.test";
const OTHER = "https://other.example.test";

/** `handle` gets only the requests that carry the value. The other host must never see it. */
async function setUp(handle = (_, response) => response.end("ok")) {
  const value = token("ghp_");
  const box = await boundProject({ KEY: value }, { hosts: ["api.example.test"] });
  const api = await startApi(certificate.tls, { port: 443 });
  onTestFinished(api.stop);
  api.handle = (request, response) => {
    const {
      authorization = "",
      "x-vault-token": vault = "",
      host = request.authority,
    } = request.headers;
    const given = authorization.startsWith("Basic ")
      ? atob(authorization.slice(6))
      : authorization + vault;
    if (host.startsWith("other.")) response.end(given.includes(value) ? "leaked" : "other");
    else if (given.includes(value)) handle(request, response, box);
    else response.writeHead(401, { "www-authenticate": 'Basic realm="test"' }).end();
  };
  const output = async (script) => {
    const { stdout, stderr, exitCode } = await box.exec(script);
    expect(exitCode, stderr).toBe(0);
    expect(stderr).not.toContain("warden:");
    return stdout;
  };
  return { ...box, output };
}

const python = (code) =>
  `${TOOLS.python()} -c 'import os\nheaders = {"Authorization": os.environ["KEY"]}\nfor url in "${API}", "${OTHER}":\n ${code}'`;

test.each([
  ["curl", () => `curl -sS -u "me:$KEY" ${API} ${OTHER}`],
  ["wget", () => `${TOOLS.wget()} -nv -O - --header "Authorization: $KEY" ${API} ${OTHER}`],
  [
    "requests",
    () => python('import requests; print(requests.get(url, headers=headers).text, end="")'),
  ],
  [
    "urllib",
    () =>
      python(
        'import urllib.request as u; print(u.urlopen(u.Request(url, headers=headers)).read().decode(), end="")',
      ),
  ],
  [
    "gh",
    () =>
      `for url in ${API} ${OTHER}; do GH_TOKEN=$KEY ${TOOLS.gh()} api -H "Authorization: token $KEY" $url; done`,
  ],
])("%s reaches the bound host with the value, and another without", async (_, script) => {
  expect(await (await setUp()).output(script())).toBe("okother");
});

test.each([20, 22, 24])("so do fetch and https on Node %i", async (major) => {
  const box = await setUp();
  box.write(
    "call.mjs",
    `import https from "node:https";
    import { text } from "node:stream/consumers";
    const headers = { authorization: process.env.KEY };
    const get = (url, agent) => new Promise((done) => https.get(url, { headers, agent }, (reply) => done(text(reply))));
    for (const url of ["${API}", "${OTHER}"])
      console.log(await (await fetch(url, { headers })).text(), await get(url), await get(url, new https.Agent()));
    console.log(process.version.split(".")[0]);`,
  );
  const node = TOOLS[`node${major}`]();
  const expected = `ok ok ok\nother other other\nv${major}\n`;
  expect(await box.output(`${node} call.mjs`)).toBe(expected);
  expect(await box.output(`NODE_USE_ENV_PROXY=1 ${node} call.mjs`)).toBe(expected);
});

test("vault, a Go program, reads with its token", async () => {
  const box = await setUp((_, response) => response.end('{"data": {"note": "ok"}}'));
  expect(
    await box.output(`VAULT_ADDR=${API} VAULT_TOKEN=$KEY ${TOOLS.vault()} read -field=note kv/a`),
  ).toBe("ok");
});

test("git pushes 8 MB and clones it, with the token in the URL", async () => {
  const box = await setUp(async (request, response, { root, env }) => {
    const [path, query = ""] = request.url.split("?");
    const { "content-type": type = "", "content-encoding": encoding = "" } = request.headers;
    const cgi = {
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "me",
      PATH_INFO: path,
    };
    const asked = {
      REQUEST_METHOD: request.method,
      QUERY_STRING: query,
      CONTENT_TYPE: type,
      HTTP_CONTENT_ENCODING: encoding,
    };
    const backend = spawn("git", ["http-backend"], { env: { ...env, ...cgi, ...asked } });
    request.pipe(backend.stdin).on("error", () => {});
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const headers = output
      .toString("latin1", 0, end)
      .split("\r\n")
      .map((line) => line.split(": "));
    response.writeHead(200, Object.fromEntries(headers)).end(output.subarray(end + 4));
  });
  const data = randomBytes(8_000_000);
  box.write("data", data);
  const remote = "https://me:$KEY@api.example.test/remote.git";
  box.write("../home/.gitconfig", "[http]\nproxy = http://127.0.0.1:9\n");
  await box.output(`git init -q --bare -b main ../remote.git; git init -q -b main; git add data
    git -c user.name=Test -c user.email=test@example.test commit -qm data
    git push -q ${remote} main; git clone -q ${remote} copy`);
  expect(readFileSync(box.path("copy/data")).equals(data)).toBe(true);
});

test("npm publishes a scoped package and installs it", async () => {
  let published;
  const box = await setUp(async (request, response) => {
    if (request.method === "PUT") published = await json(request);
    if (!published) response.writeHead(404).end("{}");
    else if (!request.url.endsWith(".tgz")) response.end(JSON.stringify(published));
    else response.end(Buffer.from(Object.values(published._attachments)[0].data, "base64"));
  });
  const settings = [
    `registry=${API}/`,
    "//api.example.test/:_authToken=${KEY}",
    "audit=false",
    "update-notifier=false",
  ];
  box.write(
    "../home/.npmrc",
    [...settings, `cafile=${certificate.root}`, "replace-registry-host=always"].join("\n"),
  );
  box.write("cart/package.json", JSON.stringify({ name: "@shop/cart", version: "1.0.0" }));
  box.write("package.json", "{}");
  await box.output("(cd cart; npm publish); npm install @shop/cart");
  expect(JSON.parse(box.read("node_modules/@shop/cart/package.json")).version).toBe("1.0.0");

  const company = await startCompanyProxy(443);
  onTestFinished(company.stop);
  box.write(".npmrc", `https-proxy=${company.address}\n`);
  const view = "npm view --prefer-online @shop/cart@1.0.0 name";
  expect((await box.exec(view)).stderr).toMatch(/E401[^]*set HTTPS_PROXY to that proxy too/);
  box.env.HTTPS_PROXY = company.address;
  expect((await box.exec(view)).stderr).not.toContain("E401");
  expect(company.asked).toHaveLength(2);
});

test("pip installs from a private index", async () => {
  const wheel = "cart-1.0-py3-none-any.whl";
  const box = await setUp(({ url }, response, { path }) => {
    if (url.endsWith(".whl")) response.end(readFileSync(path(wheel)));
    else
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(`<a href="/${wheel}">${wheel}</a>`);
  });
  box.write("cart.py", "ITEMS = 3\n");
  box.write("cart-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: cart\nVersion: 1.0\n");
  box.write(
    "cart-1.0.dist-info/WHEEL",
    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  );
  box.write("cart-1.0.dist-info/RECORD", "");
  await box.output(`${TOOLS.python()} -m zipfile -c ${wheel} cart.py cart-1.0.dist-info
    PIP_INDEX_URL=https://me:$KEY@api.example.test/simple ${TOOLS.python()} -m pip install --disable-pip-version-check -t site cart`);
  expect(box.read("site/cart.py")).toBe("ITEMS = 3\n");
});

test("a sandbox that cuts a command off from its session's proxy is named, and the command does not run", async () => {
  const box = await setUp();
  const { inside, end } = await startSession(box, { flags: ["--yes"] });
  const call = `warden access lane --exec -- sh -c 'curl -sS -u "me:$KEY" ${API}'`;
  expect((await inside(call)).stdout).toBe("ok");
  expect(await inside(`unshare -cn ${call}`)).toMatchObject({
    exitCode: 4,
    stdout: "",
    stderr: expect.stringMatching(
      /cannot be reached from here[^]*sandbox.excludedCommands.*network_access = true/,
    ),
  });
  await end();
});
