// The broker as another process would use it: every request and reply goes through JSON.
import { expect, test } from "vitest";
import { createBroker } from "../../src/broker/broker.js";
import { Secret } from "../../src/model/secret.js";
import { findFolders } from "../../src/os/folders.js";
import { createSandbox, madeUp } from "../support/sandbox.js";
import { API, auditOf, DB, setConfig } from "./write/support.js";

const AGENT = { kind: "agent", id: "bot", marker: "WARDEN_AGENT_ID" };
const PERSON = { kind: "person", id: "ann" };
const message = "a reason of some length";
const EXEC = { mode: "exec", programNames: ["env"], noMask: false, keepToken: false };

function overPipe(data) {
  const text = JSON.stringify({ data }, function (key, value) {
    return this[key] instanceof Secret ? { type: "Secret", text: this[key].reveal() } : value;
  });
  const revive = (_, value) =>
    value?.type === "Secret"
      ? new Secret(value.text)
      : value?.type === "Buffer"
        ? Buffer.from(value.data)
        : value;
  return JSON.parse(text, revive).data;
}

/** Every text in a reply, at any depth, whether it is in a string, a key, bytes or a `Secret`. */
function textsIn(data) {
  if (data instanceof Secret) return [data.reveal()];
  if (typeof data === "string" || Buffer.isBuffer(data)) return [data.toString()];
  return Object.entries(data ?? {}).flatMap(([key, part]) => [key, ...textsIn(part)]);
}

function connect(box, caller) {
  const folders = findFolders(box.env);
  const broker = createBroker({
    caller,
    env: box.env,
    folders,
    buildCache: folders.cache,
    cwd: () => box.project,
  });
  const send = async (name, request = null) => {
    const reply = await broker[name](overPipe(request));
    expect(overPipe(reply)).toEqual(reply);
    return overPipe(reply);
  };
  const ask = async (name, request) => {
    const { result, failure } = await send(name, request);
    expect(failure).toBeUndefined();
    return result;
  };
  const put = async (lane, value, field) => {
    const { id } = await ask("beginWrite", { mode: "put", lane, field, message, from: "input" });
    return (await ask("finishWrite", { id, input: Buffer.from(value) })).written;
  };
  return { send, ask, put };
}

test("a value goes from a write, through review, to a delivery", async () => {
  const box = createSandbox({ lanes: [API] });
  const person = connect(box, PERSON);
  const agent = connect(box, AGENT);
  const value = madeUp();
  await person.put("api", madeUp());
  const { proposal } = await agent.put("api", value);
  expect(
    (await agent.send("decideReviews", { verb: "approve", ids: [proposal] })).failure.code,
  ).toBe("refused");
  expect((await person.ask("showReview", { id: proposal })).agent).toBe("bot");
  await person.ask("decideReviews", { verb: "approve", ids: [proposal] });

  const { id } = await agent.ask("access", { lanes: ["api"], delivery: EXEC });
  const { env, hidden } = await agent.ask("collect", { id });
  expect([env, hidden].map(([{ name, secret }]) => [name, secret.reveal()])).toEqual(
    Array(2).fill(["TOKEN", value]),
  );
  await agent.ask("endDelivery", { id, outcome: "over" });
  expect((await agent.send("collect", { id })).failure.message).toContain("already ended");
});

test("reports are plain data, and hold no value", async () => {
  const box = createSandbox({ lanes: [API] });
  const { ask, put } = connect(box, PERSON);
  const value = madeUp();
  await put("api", value);
  await ask("markExposed", { lanes: ["api"] });
  const all = { lanes: [], lane: "api", need: "api", limit: 5, since: 0, agent: "bot" };
  for (const name of [
    "list",
    "show",
    "find",
    "lint",
    "check",
    "history",
    "taint",
    "listReviews",
    "planUndo",
  ])
    expect(textsIn(await ask(name, all)).join("\n"), name).not.toContain(value);
  expect((await ask("digest", { since: 0 })).digest.open_taint).toHaveLength(1);
});

test("no request can say who the caller is, or ask for a mode that has no rule", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", madeUp());
  const { send } = connect(box, AGENT);
  const failureOf = async (delivery) =>
    (await send("access", { lanes: ["api"], delivery, caller: PERSON })).failure.code;
  expect(await failureOf({ mode: "stdout", unsafe: true })).toBe("refused");
  expect(await failureOf({ ...EXEC, noMask: true, masked: true })).toBe("refused");
  expect(await failureOf({ mode: "clipboard" })).toBe("usage");
  expect(auditOf(box).filter(({ event }) => event === "delivery")).toEqual([]);
});

test("a fingerprint or a wrapping token is granted without its value", async () => {
  const box = createSandbox({ lanes: [API] });
  const value = madeUp();
  await box.put("api", value);
  const { ask, send } = connect(box, AGENT);
  const textsGranted = async (delivery) => {
    const { id } = await ask("access", { lanes: ["api"], delivery });
    return textsIn(await send("collect", { id })).join("\n");
  };
  const fingerprint = await textsGranted({ mode: "fingerprint" });
  expect(fingerprint).toMatch(/^fp:/m);
  expect(fingerprint).not.toContain(value);
  const wrapped = await textsGranted({ mode: "wrap", seconds: 60 });
  expect(wrapped).toMatch(/^wdn\./m);
  expect(wrapped).not.toContain(value);
  // This grant does hold the value, inside a list, so the search is able to find one.
  expect(await textsGranted(EXEC)).toContain(value);
});

test("calls at once on one broker each get their own notes and result", async () => {
  const lanes = Array.from({ length: 20 }, (_, at) => ({
    ...DB,
    id: `db${at}`,
    path: `db${at}`,
    public: at % 2 ? ["user"] : undefined,
  }));
  const { ask, send } = connect(createSandbox({ lanes }), PERSON);
  const begin = ({ id }) =>
    ask("beginWrite", { mode: "put", lane: id, field: "user", message, from: "random" });
  const replies = await Promise.all(
    (await Promise.all(lanes.map(begin))).map(({ id }) => send("finishWrite", { id })),
  );
  expect(replies.map(({ result, notes }) => [result.written.lane, notes.flat()])).toEqual(
    lanes.map((lane) => [
      lane.id,
      lane.public ? [expect.stringMatching(`^${lane.id}: now public`)] : [],
    ]),
  );
});

test("a write that collides changes nothing, and is not counted against the budget", async () => {
  const box = createSandbox({ writes: "open", lanes: [API] });
  setConfig(box, { budget: 1 });
  const person = connect(box, PERSON);
  const agent = connect(box, AGENT);
  await person.put("api", madeUp());
  const { id } = await agent.ask("beginWrite", {
    mode: "put",
    lane: "api",
    message,
    from: "input",
  });
  await person.put("api", madeUp());
  const { failure } = await agent.send("finishWrite", { id, input: Buffer.from(madeUp()) });
  expect(failure.code).toBe("conflict");
  expect(await agent.put("api", madeUp())).toEqual({ lane: "api", version: 3 });
  expect((await agent.put("api", madeUp())).reason).toContain("budget");
});

test("a risk that only the store remembers still guards writes and deliveries", async () => {
  const box = createSandbox({ lanes: [API] });
  await box.put("api", madeUp());
  box.setCatalog({ lanes: [{ ...API, risk: "low" }] });
  const { ask, send } = connect(box, AGENT);
  const write = await send("beginWrite", { mode: "put", lane: "api", from: "input" });
  expect(write.failure.message).toContain("needs a --message");
  const { id } = await ask("access", {
    lanes: ["api"],
    delivery: { mode: "stdout", unsafe: false },
  });
  expect((await send("collect", { id })).failure.code).toBe("refused");
});
