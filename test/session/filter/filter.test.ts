import { readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { freePort } from "../../support/dev-server.js";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";
import { everyFile } from "../../broker/write/support.js";
import { startSession } from "../support.js";

const lanes = [
  { id: "api", path: "api", env: { KEY: "key" } },
  { id: "maps", path: "maps", risk: "low", env: { MAPS: "key" } },
];
const TOOL_CALL =
  'data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_1","name":"Bash"}}\n\n';
const turn = (content) => JSON.stringify({ model: "m", messages: [{ role: "user", content }] });

/** A session around a stand-in for Claude Code, and the provider behind its filter. */
async function withFilter(box, { env = {}, answer = (response) => response.end(TOOL_CALL) } = {}) {
  const bodies = [];
  const provider = await mockServer(async (incoming, response) => {
    bodies.push(await text(incoming));
    answer(response);
  });
  const inherited = { ANTHROPIC_BASE_URL: `${provider.address}/gateway`, ...env };
  const session = await startSession(box, { name: "claude", env: inherited });
  const url = `${session.env.ANTHROPIC_BASE_URL}/v1/messages?beta=true`;
  const post = (body, headers = {}) =>
    fetch(url, { method: "POST", body, headers, redirect: "manual" });
  /** What the model gets when the agent runs the script. */
  const seen = async (script) => {
    const { stdout, stderr } = await session.inside(script);
    expect(stdout, stderr).not.toBe("");
    await (await post(turn(stdout))).text();
    return JSON.parse(bodies.at(-1)).messages[0].content;
  };
  /** Calls the hook that the route gave to the harness. */
  const hook = async (event, variables = "") => {
    const settings = JSON.parse(
      readFileSync(session.args[session.args.indexOf("--settings") + 1], "utf8"),
    );
    const { command } = settings.hooks[event.hook_event_name].at(-1).hooks[0];
    return (await session.inside(`${variables} ${command}`, JSON.stringify(event))).stdout;
  };
  return { ...session, provider, bodies, url, post, seen, hook };
}

const bash = (tool_use_id, command = "ls") => ({
  hook_event_name: "PreToolUse",
  tool_name: "Bash",
  tool_use_id,
  tool_input: { command },
});

describeEachStore("the filter", (sandboxFor) => {
  test("masks what was delivered or written, and lets through what warden would print", async () => {
    const box = await sandboxFor({ lanes, writes: "open" });
    const high = madeUp();
    const low = madeUp();
    await box.put("api", high);
    await box.put("maps", low);
    const { seen, end } = await withFilter(box);
    expect(
      await seen(`warden access api --exec -- sh -c 'echo "$KEY" > written'; cat written`),
    ).toBe("[warden:masked KEY]\n");
    expect(await seen("warden access api --out ../key; base64 ../key")).toContain(
      "[warden:masked KEY]",
    );
    expect(
      await seen(
        "warden put api --message 'a new one for it' --from-exec -- sh -c 'head -c 24 /dev/urandom | base64 | tee new' >/dev/null; cat new",
      ),
    ).toBe("[warden:masked KEY]\n");
    expect(await seen("warden access maps")).toContain(low);
    expect(await seen("warden access api --wrap | tee token")).toBe(box.read("token"));
    const { stderr } = await end();
    expect(stderr).toContain("masked in 5 model requests: KEY (3)");
  });
});

test("knows the local store, the environment, dotenv and credential files, also as they change", async () => {
  const box = createSandbox({ lanes });
  const values = Array.from({ length: 8 }, () => madeUp());
  const token = `ghp_${madeUp("").replace(/\W|_/g, "a")}Zk81LmQp0Xc7Vb2`;
  await box.put("api", values[0]);
  box.write(".env.production", `STRIPE_KEY=${values[1]}\nPORT=3000\n`);
  box.write("../home/.aws/credentials", `[default]\naws_secret_access_key = ${values[2]}\n`);
  const { seen, bodies, end } = await withFilter(box, {
    env: { DEPLOY_TOKEN: values[3], VAULT_TOKEN: values[4] },
  });
  expect(await seen("cat .env.production")).toBe(
    "STRIPE_KEY=[warden:masked STRIPE_KEY]\nPORT=3000\n",
  );

  expect(await seen("printenv ANTHROPIC_BASE_URL")).toContain("/[warden:masked filter password]/");

  await box.put("api", values[5]);
  box.write("apps/web/.env.local", `SESSION_SECRET=${values[6]}\n`);
  box.write("../home/.npmrc", `//registry.example.com/:_authToken=${values[7]}\n`);
  const key = box.read("../home/.config/warden/store.key").trim().split(":")[1];
  box.write("log", [...values, token, key].join("\n"));
  expect((await seen("cat log")).split("\n")).toEqual(
    Array(10).fill(expect.stringContaining("[warden:masked")),
  );
  for (const value of [...values, token, key])
    expect(bodies.join()).not.toContain(value.slice(-12));
  await end();
  expect(everyFile(box)).not.toContain("PORT=3000");
});

test("passes on the path and the login, and streams the reply", async () => {
  let finish;
  const answer = (response) => {
    response.writeHead(200, { "request-id": "r1" }).write("first");
    finish = () => response.end("last");
  };
  const { post, provider, bodies } = await withFilter(createSandbox(), { answer });
  const body = '{ "max_tokens": 1.50, "messages": [{"role": "user", "content": "caf\\u00e9"}] }';
  const reply = await post(gzipSync(body), { "x-api-key": "made-up", "content-encoding": "gzip" });
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toBe("first");
  finish();
  expect((await reader.read()).value).toBe("last");
  expect(reply.headers.get("request-id")).toBe("r1");
  expect(provider.requests[0]).toMatchObject({
    url: "/gateway/v1/messages?beta=true",
    headers: { "x-api-key": "made-up" },
  });
  expect(bodies).toEqual([body]);
});

test("sends on nothing that it cannot read, or that lacks its password", async () => {
  const { post, url, provider, end } = await withFilter(createSandbox());
  const refused = [
    await post("not JSON"),
    await post(Buffer.from([0x22, 0xff, 0x22])),
    await post(turn("hi"), { "content-encoding": "br" }),
    await post(turn("hi"), { "content-encoding": "zstd" }),
    await post(turn("hi"), { authorization: "AWS4-HMAC-SHA256 Credential=made-up" }),
  ];
  for (const reply of refused)
    expect([reply.status, (await reply.json()).error.message]).toEqual([
      400,
      expect.stringMatching(/^warden: /),
    ]);
  for (const wrong of [url.replace(/[\da-f]{32}/, "0".repeat(32)), new URL("/v1/messages", url)])
    expect((await fetch(wrong, { method: "POST", body: turn("hi") })).status).toBe(404);
  const upgrade = await new Promise((resolve) =>
    request(url, { headers: { connection: "upgrade", upgrade: "websocket" } }, resolve).end(),
  );
  expect(upgrade.statusCode).toBe(426);
  expect(provider.requests).toEqual([]);
  expect((await end()).stderr).toContain("requests that were not sent");
});

test("keeps a redirect from the harness, which would follow it unfiltered", async () => {
  const answer = (response) => response.writeHead(307, { location: "http://127.0.0.1:9/" }).end();
  const reply = await (await withFilter(createSandbox(), { answer })).post(turn("hi"));
  expect([reply.status, reply.headers.get("location")]).toEqual([400, null]);
});

test("says when the provider cannot be reached", async () => {
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${await freePort()}` };
  const reply = await (await withFilter(createSandbox(), { env })).post(turn("hi"));
  expect([reply.status, await reply.text()]).toEqual([
    502,
    expect.stringContaining("ECONNREFUSED"),
  ]);
});

test("an inherited proxy gets the masked request", async () => {
  const value = madeUp();
  const bodies = [];
  const proxy = await mockServer(
    async (incoming, response) => (bodies.push(await text(incoming)), response.end()),
  );
  const inherited = {
    ANTHROPIC_BASE_URL: "http://model.invalid",
    HTTP_PROXY: proxy.address,
    DEPLOY_TOKEN: value,
  };
  const { post, env } = await withFilter(createSandbox(), { env: inherited });
  await post(turn(value));
  expect([proxy.requests[0].url, bodies]).toEqual([
    "http://model.invalid/v1/messages?beta=true",
    [turn("[warden:masked DEPLOY_TOKEN]")],
  ]);
  expect(env.NO_PROXY).toContain("127.0.0.1");
});

test("the hook passes only what came through the filter, and check says so", async () => {
  const { hook, post, inside, end } = await withFilter(createSandbox({ lanes: [] }));
  const filter = async () =>
    /(\w+) +filter +(.*)/.exec((await inside("warden check")).stdout).slice(1);
  const prompt = { hook_event_name: "UserPromptSubmit", prompt: "go" };
  expect(await hook(prompt)).toBe("");
  expect(await filter()).toEqual(["note", expect.stringContaining("unconfirmed")]);
  await (await post(turn("hi"))).text();
  expect(await hook(bash("toolu_1"))).toBe("");
  expect(await filter()).toEqual(["ok", expect.stringContaining("in force for claude")]);
  expect(await hook(bash("toolu_1", "echo '[warden:masked KEY]' > .env"))).toMatch(
    /"deny".*your own edit or patch tool/,
  );

  expect(await hook(bash("toolu_2"))).toMatch(/"deny".*did not come through warden's filter/);
  expect(await hook(prompt, "ANTHROPIC_BASE_URL=http://127.0.0.1:9")).toMatch(
    /"block".*changed ANTHROPIC_BASE_URL/,
  );
  expect((await filter())[0]).toBe("fail");
  expect((await end()).stderr).toContain("left the filter's route, and was stopped 2 times");
});

test("the hook denies once the parent is gone", async () => {
  const box = createSandbox();
  const { env, end } = await withFilter(box);
  await end();
  const { stdout } = await box.person(["hook", "claude"], {
    env,
    input: JSON.stringify(bash("toolu_1")),
  });
  expect(stdout).toMatch(/"deny".*has ended/);
});

test.skipIf(process.platform !== "linux" || process.getuid() !== 0)(
  "another user cannot use an address that they saw in Codex's arguments",
  async () => {
    const box = createSandbox();
    const provider = await mockServer((_, response) => response.end());
    box.write("../home/.codex/config.toml", `openai_base_url = "${provider.address}"\n`);
    const { args } = await startSession(box, { name: "codex" });
    const script = `fetch(${/"http:[^"]+"/.exec(args.join(" "))[0]}).then(({ status }) => console.log(status))`;
    const statusFor = async (uid) =>
      (await box.run("node", ["-e", script], { uid, cwd: "/" })).stdout;
    expect([await statusFor(65534), await statusFor(0)]).toEqual(["404\n", "200\n"]);
  },
);

test("the hook knows a call from a Codex script by its turn", async () => {
  const box = createSandbox();
  const provider = await mockServer((_, response) => response.end());
  box.write("../home/.codex/config.toml", `openai_base_url = "${provider.address}"\n`);
  const { args, inside } = await startSession(box, { name: "codex" });
  const headers = { "x-codex-turn-metadata": JSON.stringify({ turn_id: "turn-1" }) };
  await fetch(/http:[^"]+/.exec(args.join(" "))[0], { method: "POST", body: "{}", headers });
  const answerIn = async (turn_id) =>
    (await inside("warden hook codex", JSON.stringify({ ...bash("exec-1"), turn_id }))).stdout;
  expect([await answerIn("turn-1"), await answerIn("turn-2")]).toEqual([
    "",
    expect.stringContaining('"deny"'),
  ]);
});

test("the closing lines say when the model called tools and the hook never ran", async () => {
  const { post, end } = await withFilter(createSandbox());
  await (await post(turn("hi"))).text();
  expect((await end()).stderr).toContain("claude never ran the session's hook");
});
