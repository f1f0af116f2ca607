// A connection that has gone bad does not fail the requests after it.
import { expect, test } from "vitest";
import { certificateForFile, proxyFor, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const URL = "https://api.example.test/";
const LARGE = Buffer.alloc(20_000_000, "a ");

async function setUp() {
  const internet = await startInternet(certificate);
  // curl 7.88 hangs if the answer comes before it has sent its body.
  internet.api.handle = (request, response) =>
    request.resume().on("end", () => response.end(request.url === "/large" ? LARGE : "ok"));
  const proxy = await proxyFor(
    { KEY: { value: token(), hosts: ["api.example.test"] } },
    internet.env,
  );
  const silence = () => internet.company.connections.forEach((socket) => socket.unpipe());
  return { ...internet, ...proxy, silence };
}

test("requests that end well share one connection, and cancelled downloads harm no later one", async () => {
  const { api, sh } = await setUp();
  expect(
    (await sh(`curl -sS '${URL}[1-5]'; curl -sS -o /dev/null -I ${URL}; curl -sS -d x ${URL}`))
      .stdout,
  ).toBe("ok".repeat(6));
  expect(api.connections).toHaveLength(1);
  const { stdout } = await sh(
    `for n in $(seq 12); do curl -s ${URL}large | head -c 1; done; curl -sS ${URL}`,
  );
  expect(stdout).toBe(`${"a".repeat(12)}ok`);
});

test("nor do they on the client's own connection", async () => {
  const { node } = await setUp();
  const { stdout, stderr } = await node(`(async () => {
    const { once } = require("events"), session = require("http2").connect("${URL}");
    for (let n = 0; n < 15; n++) {
      const stream = session.request({ ":path": "/large" });
      await once(stream, "readable");
      await require("timers/promises").setTimeout(40);
      stream.close(8);
      stream.destroy();
    }
    console.log(await require("stream/consumers").text(session.request()));
    session.destroy();
  })()`);
  expect(stdout, stderr).toBe("ok");
});

test("a GET on a connection that has gone silent is sent again on a new one", async () => {
  const { sh, silence } = await setUp();
  await sh(`curl -s ${URL}`);
  silence();
  expect((await sh(`curl -sS -m 30 ${URL}`)).stdout).toBe("ok");
});

test.each(["--http2", "--http1.1"])(
  "a POST is not, but the next one gets through (%s)",
  async (version) => {
    const { api, sh, silence } = await setUp();
    await sh(`curl -s ${version} --parallel --parallel-immediate '${URL}[1-4]'`);
    silence();
    const post = (seconds) => `curl -s ${version} -m ${seconds} -d x ${URL}`;
    expect((await sh(`${post(1)}; sleep 0.2; ${post(20)}`)).stdout).toBe("ok");
    expect(api.seen).toHaveLength(5);
  },
);

test("a slow host is asked once", async () => {
  const { api, sh } = await setUp();
  await sh(`curl -s ${URL}`);
  api.handle = (_, response) => setTimeout(() => response.end("late"), 5000);
  expect((await sh(`curl -sS ${URL}`)).stdout).toBe("late");
  expect([api.seen.length, api.connections.length]).toEqual([2, 1]);
});
