// A call that fails because of its binding gets one line with the cause, while the command runs.
import { createServer as http1Server } from "node:https";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { startSession } from "../session/support.js";
import { createSandbox } from "../support/sandbox.js";
import { certificateForFile, proxyFor, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const URL = "https://api.example.test/";
const CURL = 'curl -s -H "Authorization: $KEY"';

async function setUp(value = token(), server?) {
  const { api, env } = await startInternet(certificate, server && { server });
  api.handle = async (request, response) => {
    await text(request);
    response.writeHead(request.headers.authorization === value ? 200 : 401).end();
  };
  return proxyFor({ KEY: { value, hosts: ["api.example.test"] } }, env);
}

test.each([
  [`curl -s "${URL}?key=$KEY"`, "in the URL"],
  [
    `curl -s --http1.1 -H "Content-Type: application/json" -d "{\\"key\\": \\"$KEY\\"}" ${URL}`,
    "in the body",
  ],
  [`${CURL} -d "token=$KEY" ${URL}`, "in the body"],
  [`curl -s -H "X-Mine: $KEY" ${URL}`, "in another header"],
  [`curl -s -u me:ghp_placeholder4fQ2abcdEFGH1234ijklMNOP5 ${URL}`, "of an earlier command"],
  [`curl -s -u me:0123456789abcdef0123 ${URL}`, "not this command's placeholder"],
  [`${CURL} --cacert ${certificate.root} ${URL}`, "roots of its own"],
  [`NODE_EXTRA_CA_CERTS= ${process.execPath} -e 'fetch("${URL}")'`, "roots of its own"],
  [`${CURL} -x "http://\${HTTPS_PROXY#*@}" ${URL}`, "the proxy's password"],
])("%s", async (script, cause) => {
  const { sh, nextNotes, close } = await setUp();
  await sh(`${script}; ${script}`);
  expect(await nextNotes()).toEqual([expect.stringContaining(cause)]);
  expect(await close()).toEqual([]);
});

test("nothing is said of a first try without a login, or of a request that works and quotes the placeholder", async () => {
  const { sh, close } = await setUp();
  await sh(`curl -s ${URL}; ${CURL} -H "Content-Type: text/plain" -d "my key is $KEY" ${URL}`);
  expect(await close()).toEqual([]);
});

test("a placeholder in a WebSocket message is named, and arrives as it was sent", async () => {
  const server = http1Server(certificate.tls);
  new WebSocketServer({ server }).on("connection", (socket) =>
    socket.on("message", (data) => socket.close(4004, data)),
  );
  const { node, nextNotes, variables } = await setUp(token(), server);
  const { stdout } = await node(`const socket = new (require("ws"))("wss://api.example.test/");
    socket.on("open", () => socket.send(process.env.KEY)).on("close", (_, reason) => console.log(String(reason)));`);
  expect(stdout).toBe(variables.KEY);
  expect(await nextNotes()).toEqual([expect.stringContaining("in a WebSocket message")]);
});

test.each(["alone", "in a session"])(
  "the line comes before the command ends, %s",
  async (where) => {
    const { api, env } = await startInternet(certificate);
    const value = token();
    const host = `localhost:${api.port}`;
    api.handle = ({ headers }, response) =>
      response.writeHead(headers.authorization === value ? 200 : 401).end();
    const box = createSandbox(
      { lanes: [{ id: "api", path: "api", env: { KEY: "key" }, hosts: [host] }] },
      env,
    );
    await box.put("api", value);
    const session =
      where === "alone" ? box.install() : await startSession(box, { flags: ["--yes"] });
    const said = async (script) => {
      box.write("script", script);
      const call = "warden access api --exec -- sh script 2> said";
      const { exitCode } = await (session?.inside(call) ?? box.run("sh", ["-c", call]));
      expect(exitCode, box.read("said")).toBe(0);
      return box.read("said");
    };
    const untilSaid = "for try in $(seq 200); do test -s said && exit 0; sleep 0.1; done; exit 1";
    expect(await said(`curl -s "https://${host}/?key=$KEY"; ${untilSaid}`)).toMatch(
      /^warden: .*in the URL.*\n$/,
    );
    const skipping = `${CURL} --noproxy '*' -w '%{http_code}' https://${host}`;
    for (const script of [`${skipping}; ${untilSaid}`, skipping])
      expect(await said(script)).toMatch(/^warden: if KEY was rejected.*skips the proxy.*\n$/);
    expect(await said(`${CURL} https://${host}; echo 401`)).toBe("");
    expect(await said("echo 401 ms, 1401 tests, main.ts:401")).toBe("");
    await session?.end();
  },
);
