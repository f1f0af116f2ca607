import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { keepAlive } from "../../src/cli/delivery/leases.js";
import { Secret } from "../../src/model/secret.js";
import { HeldToken } from "../../src/stores/openbao/connection/held-token.js";
import { madeUp } from "../support/sandbox.js";

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);
const OUTAGES = {
  refuses: () => Promise.reject(new Error("down")),
  "does not answer": () => new Promise(() => undefined),
};

/** A server for something that lives `life` seconds, and is out between two times. */
function serverFor(life: number, [from, to]: number[], outage = OUTAGES.refuses) {
  const server = {
    expiresAt: life,
    requests: 0,
    isAlive: () => Date.now() / 1000 < server.expiresAt,
    async renew() {
      const now = Date.now() / 1000;
      server.requests++;
      if (now >= from && now < to) return outage();
      if (!server.isAlive()) return 0;
      server.expiresAt = now + life;
      return life;
    },
  };
  return server;
}

async function holdToken(server) {
  const credential = { token: new Secret(madeUp()), source: "VAULT_TOKEN" };
  const held = new HeldToken({}, {}, () => undefined);
  held.client.findCredentialAgain = async () => credential;
  held.client.sendOnce = async () => ({ auth: { lease_duration: await server.renew() } });
  await held.refresh();
}

function holdLease(server) {
  const notes = [];
  const cli = { ask: server.renew, io: { note: (note) => notes.push(note) } };
  return {
    notes,
    stop: keepAlive(cli, "id", [{ lane: "db", seconds: server.expiresAt, renewable: true }]),
  };
}

test.each([
  ["token", 16, [7, 9], "refuses"],
  ["token", 16, [7, 15], "refuses"],
  ["token", 16, [7, 9], "does not answer"],
  ["token", 8, [0, 2], "refuses"],
  ["lease", 4, [1, 3], "refuses"],
  ["lease", 16, [7, 9], "does not answer"],
])(
  "a %s of %i s outlives the seconds %j, in which the server %s",
  async (kind, life, times, outage) => {
    const server = serverFor(life, times, OUTAGES[outage]);
    await (kind === "token" ? holdToken(server) : holdLease(server));
    await pass(100);
    expect(server.isAlive()).toBe(true);
  },
);

test("a long outage is not met with a flood", async () => {
  const server = serverFor(3600, [1, Infinity]);
  await holdToken(server);
  await pass(1800 + 600);
  expect(server.requests).toBeGreaterThan(2);
  expect(server.requests).toBeLessThan(70);
});

test("a lease that cannot be saved is reported once, and left", async () => {
  const server = serverFor(16, [0, Infinity]);
  const { notes } = holdLease(server);
  await pass(15);
  expect(notes).toEqual([]);
  await pass(100);
  expect(notes).toEqual([expect.stringContaining("the lease of db is ending")]);
  expect(vi.getTimerCount()).toBe(0);
});

test("a lease that was given back is not renewed", async () => {
  const server = serverFor(16, []);
  holdLease(server).stop();
  await pass(100);
  expect(server.requests).toBe(0);
});
