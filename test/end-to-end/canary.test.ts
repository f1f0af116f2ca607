import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { everyCommand } from "../support/commands.js";
import { freePort } from "../support/dev-server.js";
import { mockServer } from "../support/mock-server.js";
import { createSandbox, madeUp, WARDEN, OWN_CACHE } from "../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../support/server.js";

const value = madeUp("canary");
const token = madeUp("token");
const lanes = [
  { id: "api", owner: "web", path: "api", env: { KEY: "key" }, files: { KEY_FILE: "key" } },
  { id: "no-field", path: "api", env: { KEY: "absent" } },
  { id: "empty", path: "empty", env: { KEY: "key" } },
];
const debug = { DEBUG: "*", NODE_DEBUG: "*" };
const why = ["--message", "a canary's errand"];

/** Stands for the id of the last proposal that was named. */
const PROPOSAL = "PROPOSAL";
const RECIPIENT = await identityToRecipient(await generateIdentity());
const newLane = ["--id", "extra", "--path", "extra", "--env", "EXTRA=key"];

/** Who calls, with what, and the status that shows the intended path was taken. The value is always on stdin. */
const CALLS = [
  ["person", ["put", "api", ...why], 0],
  ["person", ["put", "api"], 8],
  ["person", ["put", "api", "--message", `is now ${value}`], 8],
  ["person", ["put", "api", value], 2],
  ["person", ["put", "api", `--value=${value}`], 2],
  ["person", ["put", "api", ...why, "--sha256", "0".repeat(64)], 8],
  [
    "agent",
    [
      "put",
      "api",
      ...why,
      "--additive",
      "--from-exec",
      "--",
      "sh",
      "-c",
      "cat ../feed; cat ../feed >&2; exit 1",
    ],
    8,
  ],
  ["person", ["review", "watch", "--once"], 0],
  ["person", ["review", "reject", PROPOSAL, "--message", `not ${value}`], 8],
  ["person", ["review", "reject", PROPOSAL], 0],
  ["agent", ["put", "api", ...why], 10],
  ["agent", ["review", "show", PROPOSAL], 0],
  ["agent", ["review", "approve", PROPOSAL], 7],
  ["person", ["review", "renew", PROPOSAL], 0],
  ["person", ["review", "show", PROPOSAL, "--json"], 0],
  ["person", ["review", "approve", PROPOSAL], 0],
  ["agent", ["put", "api", ...why], 10],
  ["agent", ["access", "api"], 7],
  ["person", ["access", "api"], 2],
  ["agent", ["access", "api", "--out", "/dev/stderr"], 7],
  ["agent", ["access", "api", "--out", "catalog.yaml"], 2],
  ["agent", ["access", "api", "--exec", "--", "sh", "-c", 'env; cat "$KEY_FILE" >&2'], 0],
  ["agent", ["access", "api", "--keep-token", "--exec", "--", "env"], 0],
  ["agent", ["access", "api", "--exec", "--", "no-such-program"], 127],
  ["agent", ["access", "api", "--exec", "--", "./catalog.yaml"], 126],
  ["agent", ["access", "api", "--wrap"], 0],
  ["agent", ["access", "api", "--fingerprint"], 0],
  ["agent", ["access", "no-field", "--fingerprint"], 6],
  ["agent", ["access", "empty", "--fingerprint"], 6],
  ["agent", ["access", "apj"], 3],
  ["agent", ["unwrap", "--fingerprint"], { local: 4, openbao: 5 }],
  ["agent", ["fingerprint"], 0],
  ["agent", ["list"], 0],
  ["agent", ["show", "api"], 0],
  ["agent", ["find", "api"], 0],
  ["agent", ["check"], 9],
  ["agent", ["taint", "api", "--mark"], 0],
  ["agent", ["taint"], 9],
  ["agent", ["scan", "../feed"], 9],
  ["agent", ["scan", "../feed.log", "--redact"], 7],
  ["person", ["scan", "../feed.log", "--redact"], 9],
  ["agent", ["history", "api"], 0],
  ["person", ["review", "list"], 0],
  ["person", ["delete", "api", ...why], 0],
  ["agent", ["access", "api", "--fingerprint"], 6],
  ["person", ["rollback", "api", ...why], 0],
  ["person", ["undo", "--agent", "test-agent", "--since", "1h"], 0],
  ["person", ["session", "--", "sh", "-c", `env; node ${WARDEN} access api --exec -- env`], 0],
  ["person", ["import", "../feed.env"], 0],
  ["person", ["set", "SET_TOKEN"], 0],
  ["person", ["set", `SET_TOKEN=${value}`], 2],
  ["agent", ["run", "--", "env"], 0],
  ["person", ["bind", "SET_TOKEN", value], 2],
  ["person", ["bind", "SET_TOKEN", "api.example.test"], 0],
  ["agent", ["bind", "SET_TOKEN", "--remove"], 7],
  ["person", ["bind", "SET_TOKEN", "--remove"], 0],
  ["agent", ["env"], 7],
  ["agent", ["request", "WANTED_TOKEN", ...why], 10],
  ["person", ["set"], 0],
  ["person", ["unset", "WANTED_TOKEN"], 0],
  ["agent", ["export", "--dotenv"], 7],
  ["person", ["export", "--out", "../sealed.age", "--to", RECIPIENT], 0],
  ["person", ["import", "../sealed.age", "--identity", "../feed"], 2],
  ["person", ["catalog", "lint"], 9],
  ["person", ["catalog", "discover", "secret"], 0],
  ["person", ["catalog", "add", ...newLane, "--files", value], 2],
  ["agent", ["catalog", "add", ...newLane], 0],
  ["person", ["catalog", "lint", "--catalog", "../feed.yaml"], null],
  ["person", ["list", "--catalog", "../feed.yaml"], 3],
  ["person", ["audit", "--digest"], 0],
  ["person", ["audit"], 0],
  ["person", ["policy", "render"], 0],
  ["person", ["policy", "apply"], 0],
  ["person", ["policy", "verify"], { local: 2, openbao: 0 }],
  ["person", ["policy", "remove"], 0],
  ["person", ["init"], 8],
  ["person", ["setup", "--harness", "claude"], 0],
  ["person", ["setup", "--always"], 0],
  ["agent", ["setup", "--always", "--remove"], 7],
  ["person", ["setup", "--always", "--remove"], 0],
  ["agent", ["hook", "claude"], 0],
  ["agent", ["allow", "../feed.env"], 7],
  ["person", ["allow", "../feed.env"], 0],
  ["person", ["allow"], 0],
  ["person", ["allow", value], 2],
  ["person", ["allow", "--list"], 0],
  ["person", ["completion", "bash"], 0],
];

function expectNoCanary(text, where) {
  for (const canary of [value, token]) {
    const bytes = Buffer.from(canary);
    const forms = [
      canary.slice(-12),
      bytes.toString("hex").slice(-24),
      bytes
        .toString("hex")
        .slice(-24)
        .replace(/..(?!$)/g, "$& "),
      bytes.toString("base64").slice(8, 24),
    ];
    expect(
      forms.filter((form) => text.includes(form)),
      where,
    ).toEqual([]);
  }
}

async function runEverything(box, store, env) {
  box.write("../feed", value);
  box.write("../feed.log", value);
  box.write("../feed.env", `SERVICE_TOKEN=${value}\n`);
  box.write("../feed.yaml", `version: 1\nlanes:\n  - id: a\n    ${value}: [${value}\n`);
  let proposal;
  for (const [caller, words, status] of CALLS) {
    const args = words.map((word) => (word === PROPOSAL ? proposal : word));
    const { stdout, stderr, exitCode } = await box[caller](args, {
      input: value,
      env: { ...debug, ...env },
    });
    const where = `${caller}: ${args.join(" ")}`;
    if (status !== null) expect(exitCode, `${where}\n${stderr}`).toBe(status[store] ?? status);
    proposal = (stdout + stderr).match(/w-[0-9a-f]{10}/g)?.at(-1) ?? proposal;
    expectNoCanary(stdout + stderr, where);
    expect(stderr, where).not.toMatch(/^\s+at .*:\d+/m);
  }
  for (const name of readdirSync(box.root, { recursive: true }).filter(
    (file) => !file.startsWith("feed"),
  )) {
    const file = join(box.root, name);
    if (statSync(file).isFile()) expectNoCanary(readFileSync(file, "latin1"), name);
    if (/^home\/.*warden/.test(name)) expect(statSync(file).mode & 0o077, name).toBe(0);
  }
}

test("the calls cover every command and subcommand", async () => {
  const commands = (await everyCommand()).filter(({ runs }) => runs).map(({ name }) => name);
  const commandOf = ([, args]) =>
    commands.find((name) => `${args.join(" ")} `.startsWith(`${name} `));
  expect(commands).toContain("review renew");
  expect(new Set(CALLS.map(commandOf))).toEqual(new Set(commands));
});

test("no command shows or keeps a value on the local store", { timeout: 180_000 }, () =>
  runEverything(createSandbox({ lanes }, OWN_CACHE), "local", {
    BAO_TOKEN: token,
    BAO_ADDR: "unix:///no/such/socket",
  }),
);

describeWithServer("on a server", (server) => {
  test("no command shows or keeps a value or the token", { timeout: 180_000 }, async () => {
    await server.createToken(["root"], { id: token });
    await runEverything(await serverSandbox(server, { lanes }), "openbao", {
      VAULT_TOKEN: token,
      ...OWN_CACHE,
    });
  });
});

const echo = (status) => (request, response) => {
  const errors = [request.headers["x-vault-token"], value];
  response
    .writeHead(status)
    .end(JSON.stringify({ errors }).slice(0, status === 200 ? -1 : undefined));
};

test.each([
  ["drops the connection", (request) => request.destroy()],
  ["repeats the request in a 400", echo(400)],
  ["repeats the request in a 403", echo(403)],
  ["repeats the request in a 500", echo(500)],
  ["repeats the request in broken JSON", echo(200)],
  ["is not there", undefined],
])("nor when the server %s", async (_, handle) => {
  const address = handle
    ? (await mockServer(handle)).address
    : `http://user:${token}@127.0.0.1:${await freePort()}`;
  const box = createSandbox(
    { store: "openbao", lanes },
    { ...debug, BAO_ADDR: address, BAO_TOKEN: token },
  );
  for (const args of [
    ["access", "api", "--exec", "true"],
    ["put", "api", ...why, "--json"],
    ["check"],
    ["unwrap", "--wrap"],
  ]) {
    const { stdout, stderr, exitCode } = await box.agent(args, { input: value });
    expect(exitCode).not.toBe(0);
    expectNoCanary(stdout + stderr, args.join(" "));
  }
});

test("nor through a proxy, whose library prints requests when DEBUG is set", async () => {
  const proxy = await mockServer(echo(500));
  const box = createSandbox(
    { store: "openbao", lanes },
    { DEBUG: "*", BAO_TOKEN: token, BAO_PROXY_ADDR: proxy.address },
  );
  const { stdout, stderr } = await box.person(["policy", "apply"], {
    env: { BAO_ADDR: proxy.address },
  });
  expect(proxy.requests[0].headers["x-vault-token"]).toBe(token);
  expectNoCanary(stdout + stderr, "policy apply");
  expect(stderr).toMatch(/^warden: .*\nhint: .*\n$/);
});

test("a command still gets DEBUG", async () => {
  const box = createSandbox({ lanes }, debug);
  await box.put("api", value);
  expect((await box.agent(["access", "api", "--exec", "printenv", "DEBUG"])).stdout).toBe("*\n");
});
