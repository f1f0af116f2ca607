// Writes straight to the pipes of a real session, as any process inside one can.
import { constants, existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { REQUESTS } from "../../../src/broker/requests.js";
import { CONTROL_PIPE } from "../../../src/session/locate.js";
import { pipesOf } from "../../../src/session/pipes/wire.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { startSession } from "../support.js";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const lanes = [{ id: "api", path: "api", env: { KEY: "key" } }];
const canary = madeUp("canary");
const REFUSED = "the session does not understand this request";
const refusal = (message) => ({
  notes: [],
  failure: { code: "usage", message, hint: "use one version of warden throughout", commands: [] },
});

let callers = 0;

async function connect({ WARDEN_SESSION_FOLDER: folder }) {
  const id = `testcaller${callers++}`;
  const paths = pipesOf(folder, id);
  writeFileSync(join(folder, CONTROL_PIPE), `${id}\n`);
  await expect.poll(() => existsSync(paths.questions), { interval: 2, timeout: 20_000 }).toBe(true);
  const open = (path, mode) => openSync(path, mode | constants.O_NONBLOCK);
  const output = new Socket({ fd: open(paths.questions, constants.O_WRONLY), readable: false });
  const input = new Socket({ fd: open(paths.answers, constants.O_RDONLY), writable: false });
  output.on("error", () => undefined);
  onTestFinished(() => [input, output].forEach((pipe) => pipe.destroy()));
  const lines = createInterface({ input })[Symbol.asyncIterator]();
  const write = (line: string) => output.write(`${line}\n`);
  const read = async () => JSON.parse((await lines.next()).value ?? "null");
  const ask = async (name, request, more = {}) => {
    write(JSON.stringify({ number: 1, name, request, ...more }));
    return (await read()).reply;
  };
  return { output, write, read, ask };
}

async function greeted(box, env) {
  const caller = await connect(env);
  caller.write(JSON.stringify({ version, catalog: box.path("catalog.yaml") }));
  return caller;
}

/** Requests that fit, with every optional key, and with each choice of every union. */
function samplesOf({ def, _zod }): unknown[] {
  if (def.type === "optional") return samplesOf(def.innerType);
  if (def.type === "union") return def.options.flatMap(samplesOf);
  if (def.type === "array") return samplesOf(def.element).map((item) => [item]);
  if (def.format === "url") return ["https://gateway.example.test"];
  if (def.type === "custom") return [_zod.bag.Class ? { $secret: "x" } : { $bytes: "eA==" }];
  if (def.type === "enum" || def.type === "literal") return [[..._zod.values][0]];
  if (def.type !== "object")
    return [
      { null: null, string: "x", number: 1, boolean: true, tuple: ["x"], record: {} }[def.type],
    ];
  const choices = Object.entries(def.shape).map(([key, part]) => [key, samplesOf(part)]);
  const most = Math.max(...choices.map(([, samples]) => samples.length));
  return Array.from({ length: most }, (_, at) =>
    Object.fromEntries(choices.map(([key, samples]) => [key, samples[at % samples.length]])),
  );
}

/** Copies of `sample` that are wrong in one place each, at every depth. */
function spoilt(sample): unknown[] {
  const mistyped = [typeof sample === "string" ? 7 : canary, sample === null ? {} : null];
  if (Array.isArray(sample)) return [...mistyped, {}, ...spoilt(sample[0]).map((item) => [item])];
  if (sample === null || typeof sample !== "object") return [...mistyped, [sample]];
  if ("$secret" in sample || "$bytes" in sample) return [...mistyped, { $secret: 7, $bytes: 7 }];
  // A record takes any key, but not any value.
  if (Object.keys(sample).length === 0) return [...mistyped, { [canary]: null }];
  const extraKeys = [canary, "__proto__", "constructor", "toString"];
  return [
    ...mistyped,
    [sample],
    ...extraKeys.map((key) => ({ ...sample, [key]: { caller: canary } })),
    ...Object.entries(sample).flatMap(([key, part]) =>
      spoilt(part).map((wrong) => ({ ...sample, [key]: wrong })),
    ),
  ];
}

test("every operation refuses a missing, mistyped, extra or prototype key, and quotes none", async () => {
  const box = createSandbox({ lanes });
  const { env, inside } = await startSession(box);
  const { ask } = await greeted(box, env);
  let refused = 0;
  for (const [name, schema] of Object.entries(REQUESTS))
    for (const sample of samplesOf(schema)) {
      for (const request of [undefined, ...spoilt(sample)]) {
        const where = `${name} ${JSON.stringify(request)}`;
        expect(await ask(name, request), where).toEqual(refusal(REFUSED));
        refused++;
      }
      expect((await ask(name, sample)).failure?.message, name).not.toBe(REFUSED);
    }
  expect(refused).toBeGreaterThan(2000);
  for (const name of [canary, "__proto__", "constructor", "toString", 7, null, ["list"]])
    expect(await ask(name, null)).toEqual(refusal(REFUSED));
  for (const key of ["caller", "__proto__"])
    expect(await ask("list", null, { [key]: {} })).toEqual(refusal(REFUSED));
  expect(await ask("show", {})).toEqual(refusal(REFUSED));
  expect((await ask("list", null)).result).toHaveLength(1);
  expect((await inside("warden list")).stdout).toContain("api");
});

test("a line that is no question is refused and ends its connection, and the session goes on", async () => {
  const box = createSandbox({ lanes });
  const { env, inside, end } = await startSession(box);
  const deep = `{"number":1,"name":"list","request":${"[".repeat(1e5)}${"]".repeat(1e5)}}`;
  for (const line of ["", canary, `{"${canary}`, "null", "7", "[]", '{"number":"1"}', deep]) {
    const { write, read } = await greeted(box, env);
    write(line);
    expect(await read()).toEqual({ number: 0, reply: refusal(REFUSED) });
    expect(await read()).toBeNull();
  }

  const greetings = [null, [], {}, { version: canary }, { version, catalog: 7 }, { version, a: 1 }];
  const otherVersion = refusal(expect.stringMatching(/^this session runs warden [^ ]+, and/));
  for (const greeting of greetings) {
    const { write, read, ask } = await connect(env);
    write(JSON.stringify(greeting));
    expect(await read()).toEqual({ number: 0, reply: otherVersion });
    expect(await ask("list", null)).toEqual(otherVersion);
  }

  // A caller that stops in the middle of a line holds up nobody.
  (await greeted(box, env)).output.write('{"number":1,"na');
  expect((await inside("warden list")).stdout).toContain("api");
  const { exitCode, stderr } = await end();
  expect(exitCode).toBe(0);
  expect(stderr).not.toContain(canary);
});

test("the schemas take what the commands send, with their options", async () => {
  const box = createSandbox({ lanes });
  await box.put("api", madeUp());
  box.write(".env", `SERVICE_TOKEN=${madeUp()}\n`);
  const { inside } = await startSession(box);
  const why = "--message 'an errand of a test'";
  const calls = [
    "init --store local",
    "catalog add --id b --title B --keywords b --path b --env B=b --interim-owner o --interim-until 2099-01-01 --draft --force",
    "catalog discover secret --prefix a --owner o --dry-run",
    "catalog discover secret --check",
    "import .env --secret A --public B --replace --yes --remove --split --id e --owner o --mount m --path p --moved-from .",
    `put api --field key --raw --force --additive --keep-token ${why} --from-exec -- ls . absent`,
    `put api --from-file absent --sha256 ${"0".repeat(64)} ${why}`,
    `set NAME --local --generate --force --env test ${why}`,
    `set NAME --share --force --lane api ${why}`,
    `unset KEY --lane api ${why}`,
    `request NAME --lane api ${why}`,
    "bind KEY api.example.test --lane api --remove",
    `rollback api --to 1 ${why}`,
    "review reject w-0 --prefix a --reason r --revoked",
    `taint api --mark --field key --version 1 ${why}`,
    "audit --lane a --agent a --caller a --session s --event write --mode m --outcome o --digest",
    "policy apply --dry-run --force --prune",
    "policy remove --name n --prune --force --dry-run",
    "undo --agent a --since 1h --for p --dry-run --yes",
    "access api --out ../key --force --format raw --field key",
    "env --env test --format json --unsafe-stdout",
  ];
  const { stderr } = await inside(calls.map((call) => `warden ${call} </dev/null`).join("\n"));
  expect(stderr).toContain("warden: refused:");
  expect(stderr).not.toMatch(new RegExp(`${REFUSED}|unknown option|--help`));
});
