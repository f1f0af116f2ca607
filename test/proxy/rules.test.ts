import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { parseSource } from "../../src/catalog/parse.js";
import { declaredBindings, describeRecord, toRecord } from "../../src/model/hosts/bindings.js";
import { describeDestinations, formatHost, parseHost } from "../../src/model/hosts/hosts.js";
import { usualHostsFor } from "../../src/detect/stored.js";
import { loosenings, statedLimits, strictest } from "../../src/model/limits.js";
import { Secret } from "../../src/model/secret.js";
import { placeholderFor } from "../../src/proxy/placeholder.js";
import { bindingsInForce } from "../../src/rules/hosts.js";
import { allowsRequest } from "../../src/rules/requests.js";
import { withinApproval } from "../../src/rules/widening.js";
import { applyChanges } from "../../src/stores/annotations.js";
import { copiedLimits, copyChanges } from "../../src/stores/ledger/limits.js";
import { token } from "./support.js";

const catalogOf = (...lanes) => {
  const filled = lanes.map((lane, at) => ({
    id: `lane${at}`,
    path: "api",
    env: { KEY: "key" },
    ...lane,
  }));
  return parseSource(Buffer.from(stringify({ version: 1, lanes: filled })), "catalog.yaml").catalog;
};
const lanesOf = (...lanes) => catalogOf(...lanes).lanes;

test.each([
  ["API.Example.com.", "api.example.com"],
  ["https://api.example.com:443/", "api.example.com"],
  ["*.example.com:8443", "*.example.com:8443"],
  ["bücher.example", "xn--bcher-kva.example"],
  ["[0:0::1]:8443", "[::1]:8443"],
  ["postgresql://db.example.com:5432", "postgres://db.example.com"],
  ["ssh://git@example.com:2222", "ssh://git@example.com:2222"],
  ...[
    "",
    "*",
    "*.com",
    "a.*.com",
    "*.0.0.1",
    "http://a.com",
    "a.com/v1",
    "a.com:0",
    "a.com:70000",
    "a b.com",
  ].map((text) => [text]),
  ...[
    "me@a.com",
    "postgres://me:pw@db.com",
    "ssh://a.com",
    "ssh://git@*.a.com",
    "ssh://-o@a.com",
  ].map((text) => [text]),
])("the host %j is %s", (text, expected) => {
  const host = parseHost(text);
  expect(host && formatHost(host)).toBe(expected);
});

test.each([
  [{ hosts: "api.example.com" }, "hosts must be a list"],
  [{ hosts: [] }, "hosts is empty"],
  [{ hosts: {} }, "hosts binds no variable"],
  [{ hosts: ["http://a.com"] }, "hosts must each be HOST[:PORT]"],
  [{ hosts: { KEY: ["a.com/v1"] } }, "must each be HOST[:PORT]"],
  [{ hosts: { key: ["a.com"] } }, "a variable that the lane does not set"],
  [{ hosts: { KEY: ["a.com"] }, public: ["key"] }, "a variable that is public"],
  [{ requests: ["GET /"] }, "requests needs hosts"],
  [{ hosts: ["a.com"], requests: ["/v1"] }, "a method and a path"],
  [{ hosts: ["a.com"], requests: ["GET /v1?a=b"] }, "a method and a path"],
])("a lane with %j is an error", (lane, message) => expect(() => catalogOf(lane)).toThrow(message));

test.each([
  ["GET /v1/charges*", "GET /v1/charges", true],
  ["GET /v1/charges*", "GET /v1/charges/ch_1/refunds?a=/../b", true],
  ["GET /v1/charges*", "POST /v1/charges", false],
  ["GET /v1/charges", "GET /v1/charges/", false],
  ["* /*", "DELETE /@shop%2fcart", true],
  ["GET /repos/*/issues", "GET /repos/a/issues", true],
  ["GET /repos/*/issues", "GET /repos/a/keys/issues", false],
  ["GET /repos/*/issues", "GET /repos/a%2Fkeys/issues", false],
  ["GET /projects/*%2F*/issues", "GET /projects/a%2Fb/issues", true],
  ["GET /files/*.tgz", "GET /files/a.tgz", true],
  ["GET /files/*.tgz", "GET /files/a#.tgz", false],
  ...["..", "%2e%2E", "%252e%252e", "..;", "x%2f..%2f..", "x\\..\\.."].map((up) => [
    "GET /v1/*",
    `GET /v1/${up}/keys`,
    false,
  ]),
  [`GET /${"*a".repeat(40)}b`, `GET /${"a".repeat(9000)}`, false],
])("under %s, %s is allowed: %s", (rule, line, expected) => {
  const [method, target] = line.split(" ");
  expect(allowsRequest([rule], { method, target, headerNames: [] })).toBe(expected);
});

describe("what is in force", () => {
  const RECORD = { hosts: ["a.com", "*.b.com"], requests: ["GET /v1/*"] };
  const inForce = (lanes, recorded = declaredBindings(lanesOf(RECORD))) => {
    const all = lanesOf(...lanes);
    const { bindings, heldBack } = bindingsInForce(all[0], all, toRecord(recorded));
    return [
      bindings.has("key") ? describeDestinations(bindings.get("key")) : "unbound",
      heldBack.length > 0,
    ];
  };
  const WHOLE = "*.b.com, a.com (GET /v1/*)";

  test.each([
    ["is the same", RECORD, WHOLE, false],
    ["narrows", { hosts: ["x.b.com"], requests: ["GET /v1/a"] }, "x.b.com (GET /v1/a)", false],
    ["adds a host", { ...RECORD, hosts: ["a.com", "evil.com"] }, "a.com (GET /v1/*)", true],
    ["changes the port", { ...RECORD, hosts: ["a.com:8443"] }, "no host", true],
    ["changes the protocol", { ...RECORD, hosts: ["postgres://a.com:443"] }, "no host", true],
    ["names a host that ends alike", { ...RECORD, hosts: ["evilb.com", "b.com"] }, "no host", true],
    ["adds requests", { ...RECORD, requests: ["* /*", "POST /v1/a"] }, WHOLE, true],
    ["drops requests", { hosts: RECORD.hosts }, WHOLE, true],
    ["drops the binding", {}, WHOLE, true],
    ["calls the field public", { public: ["key"] }, WHOLE, true],
    ["renames the variable", { env: undefined, files: { OTHER: "key" } }, WHOLE, true],
  ])("where the catalog %s", (_, lane, routes, isHeldBack) =>
    expect(inForce([lane])).toEqual([routes, isHeldBack]),
  );

  test("without a record is what the lane says, or any other on the secret that is no draft", () => {
    const none = new Map();
    expect(inForce([{}], none)[0]).toBe("unbound");
    expect(inForce([{ hosts: ["a.com"] }, { hosts: ["b.com"] }], none)[0]).toBe("a.com");
    expect(
      inForce([{}, { hosts: ["a.com"] }, { hosts: ["evil.com"], status: "draft" }], none)[0],
    ).toBe("a.com");
  });
});

describe("the record", () => {
  const stated = (...lanes) => statedLimits({ writes: "open" }, lanesOf(...lanes));
  const BOTH = { hosts: ["a.com", "b.com"] };

  test.each([
    [[{ hosts: ["b.com", "A.com:443"] }], []],
    [[{ hosts: ["a.com"] }, { hosts: ["b.com"], requests: ["GET /"] }], []],
    [[BOTH, {}, { hosts: ["evil.com"], status: "draft" }], []],
    [[BOTH, { hosts: ["c.com"] }], ["hosts of key from a.com, b.com to a.com, b.com, c.com"]],
    [[{}], ["hosts of key from a.com, b.com to anywhere"]],
    [[{ ...BOTH, env: { KEY: "other" } }], ["hosts of key from a.com, b.com to anywhere"]],
  ])("is loosened by the lanes %j in %j", (lanes, expected) =>
    expect(loosenings(stated(BOTH), stated(...lanes))).toEqual(expected),
  );

  test("of two places binds what either does, to what both allow", () => {
    const other = stated({
      env: { KEY: "key", TWO: "two" },
      hosts: { KEY: ["b.com", "c.com"], TWO: ["d.com"] },
    });
    expect(describeRecord(strictest(stated(BOTH), other).hosts)).toEqual([
      "key bound to b.com",
      "two bound to d.com",
    ]);
    expect(describeRecord(strictest(stated(BOTH), stated({ hosts: ["c.com"] })).hosts)).toEqual([
      "key bound to no host",
    ]);
  });

  test("spreads over annotations that a server accepts, and refuses what does not fit", () => {
    const limits = (count) => ({
      hosts: toRecord(
        new Map(
          Array.from({ length: count }, (_, at) => [
            `clé ${at}\n`,
            [{ hosts: [`host-${at}.example.com`] }],
          ]),
        ),
      ),
    });
    const annotations = applyChanges({}, copyChanges(limits(70)));
    expect(Object.keys(annotations).length).toBeGreaterThan(5);
    for (const text of Object.values(annotations)) expect(text).toMatch(/^[ -~]{1,512}$/);
    expect(copiedLimits(annotations)).toEqual(limits(70));
    expect(applyChanges(annotations, copyChanges({}))).toEqual({});
    expect(() => copyChanges(limits(200))).toThrow("4096 bytes");
  });
});

test.each([
  [{ hosts: ["a.com"], requests: ["GET /"] }, []],
  [{ hosts: { KEY: ["a.com", "evil.com"] }, requests: ["GET /"] }, ["hosts of KEY gains evil.com"]],
  [{ hosts: ["a.com"] }, ["requests is no longer limited"]],
  [{}, ["hosts of KEY is no longer limited", "requests is no longer limited"]],
])("in a session, the edit to %j waits for %j", (lane, waiting) => {
  const inForce = withinApproval(
    catalogOf({ hosts: ["a.com", "b.com"], requests: ["GET /"] }),
    catalogOf(lane),
  );
  expect(inForce.unapproved?.map(({ what }) => what) ?? []).toEqual(waiting);
  expect(describeDestinations(declaredBindings(inForce.lanes).get("key"))).toMatch(
    /^a.com(, b.com)? \(GET \/\)$/,
  );
});

test.each([
  [token("sk_live_"), /^sk_live_placeholder[A-Za-z\d]{29}$/],
  [token("sk-ant-api03-"), /^sk-ant-api03-placeholder[A-Za-z\d]{29}$/],
  [`AKIA${token("").toUpperCase().slice(0, 16)}`, /^AKIA[A-Z\d]{16}$/],
  ["0f".repeat(16), /^[\da-f]{32}$/],
  [crypto.randomUUID(), /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/],
  [`eyJ${token("")}.eyJ${token("")}.${token("")}`, /^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{43}$/],
  ["sk-8", /^[A-Za-z\d]{16}$/],
  ["correct-horse-battery-staple", /^placeholder[A-Za-z\d]{17}$/],
])("a placeholder keeps only the public shape: %#", (value, shape) => {
  expect(placeholderFor(value)).toMatch(shape);
  expect(placeholderFor(value)).not.toBe(placeholderFor(value));
});

test.each([
  [token("ghp_"), ["api.github.com", "github.com", "uploads.github.com"]],
  [`${token("npm_")}\n`, ["registry.npmjs.org"]],
  [
    "postgresql://app:secret@db.example.com:6543/shop?sslmode=require",
    ["postgres://db.example.com:6543"],
  ],
  ["postgres://app:half@of/password@db.example.com/shop", []],
  ["postgres://db.example.com/shop", []],
  ["postgresql+asyncpg://app:secret@localhost:5433/shop", ["postgres://localhost:5433"]],
  [token("pypi-AgENdGVzdC5weXBpLm9yZwI"), ["test.pypi.org"]],
  [token("pypi-AgEIcHlwaS5vcmcC"), ["upload.pypi.org"]],
  [token("sk-"), []],
  ["npm_short", []],
])("the usual hosts are known: %#", (value, hosts) =>
  expect(usualHostsFor(new Secret(value))).toEqual(hosts),
);
