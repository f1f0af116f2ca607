import { expect, test } from "vitest";
import { AGENT_MARKERS } from "../../src/harness/harnesses.js";
import { isPublicField, objectToDelivery, objectToTrackedFile } from "../../src/rules/access.js";
import { identifyCaller } from "../../src/rules/caller.js";

const agent = { kind: "agent", id: "a", marker: "CODEX_THREAD_ID", agentClass: undefined };
const person = { kind: "person", id: "p" };
const high = { id: "x", risk: "high" };
const low = { id: "x", risk: "low" };
const print = (unsafe) => ({ mode: "stdout", unsafe });
const exec = (more = {}) => ({
  mode: "exec",
  programNames: ["psql"],
  noMask: false,
  keepToken: false,
  ...more,
});
const out = (force) => ({ mode: "out", force });
const outcomes = (objectTo) => [person, agent].map((caller) => objectTo(caller)?.code ?? "ok");

// The outcome for a person, then for an agent.
test.each([
  [low, print(false), "ok", "ok"],
  [high, print(false), "usage", "refused"],
  [high, print(true), "ok", "refused"],
  [high, exec(), "ok", "ok"],
  [high, exec({ keepToken: true }), "ok", "ok"],
  [high, exec({ noMask: true }), "ok", "refused"],
  [low, exec({ noMask: true }), "ok", "ok"],
  [low, exec({ noMask: true, keepToken: true }), "ok", "refused"],
  [{ ...high, commands: ["psql"] }, exec(), "ok", "ok"],
  [{ ...high, commands: ["psql"] }, exec({ programNames: ["/usr/bin/psql", "psql"] }), "ok", "ok"],
  [{ ...low, commands: ["pg_dump"] }, exec(), "ok", "refused"],
  [{ ...high, commands: [] }, exec(), "ok", "refused"],
  [high, out(false), "ok", "ok"],
  [low, { mode: "env", toTerminal: false, unsafe: false }, "ok", "refused"],
  [low, { mode: "env", toTerminal: true, unsafe: false }, "usage", "refused"],
  [low, { mode: "env", toTerminal: true, unsafe: true }, "ok", "refused"],
  [high, { mode: "wrap", seconds: 900 }, "ok", "ok"],
  [high, { mode: "wrap", seconds: 901 }, "ok", "refused"],
  [high, { mode: "fingerprint" }, "ok", "ok"],
  [{ ...low, agents: [] }, { mode: "fingerprint" }, "ok", "refused"],
  [{ ...low, agents: ["ci"] }, print(false), "ok", "refused"],
  [{ ...low, status: "draft" }, exec(), "catalog", "catalog"],
])("%j by %j: %s, %s", (subject, delivery, ...expected) => {
  expect(outcomes((caller) => objectToDelivery(caller, subject, delivery))).toEqual(expected);
});

test.each([
  [low, false, "usage", "refused"],
  [high, true, "ok", "refused"],
])("%j into a file that git would track, with force %s: %s, %s", (subject, force, ...expected) => {
  expect(
    outcomes((caller) => objectToTrackedFile(caller, subject, { force, isAssumed: false })),
  ).toEqual(expected);
});

test.each([person, agent])("a mode that the rules do not know is refused to a $kind", (caller) => {
  expect(() => objectToDelivery(caller, low, { mode: "clipboard" })).toThrow("does not know");
});

test("a class opens its own lanes only", () => {
  const lane = { ...high, agents: ["ci"] };
  expect(
    ["ci", "CI", "web"].map(
      (agentClass) => objectToDelivery({ ...agent, agentClass }, lane, exec())?.code,
    ),
  ).toEqual([undefined, undefined, "refused"]);
});

test("a refusal names the marker and what would work, and no way around", () => {
  const { message, hint, commands } = objectToDelivery(agent, high, print(true));
  expect(message).toContain("CODEX_THREAD_ID");
  expect(commands).toContain("warden access x --exec -- COMMAND");
  expect([message, hint, ...commands].join()).not.toMatch(/unsafe|unset|no-mask/);
});

test.each([
  "WARDEN_AGENT_ID",
  "AI_AGENT",
  "CLAUDE_CODE_CHILD_SESSION",
  "CODEX_THREAD_ID",
  "GEMINI_CLI",
  "CURSOR_AGENT",
  "COPILOT_CLI",
  "OPENCODE",
])("%s marks an agent, even when empty and on a terminal", (marker) =>
  expect(identifyCaller({ [marker]: "" }, () => true, AGENT_MARKERS)).toMatchObject({
    kind: "agent",
    marker,
  }),
);

test("CLAUDECODE alone counts only without a terminal", () => {
  expect(
    [true, false].map(
      (terminal) => identifyCaller({ CLAUDECODE: "1" }, () => terminal, AGENT_MARKERS).kind,
    ),
  ).toEqual(["person", "agent"]);
  expect(identifyCaller({ CURSOR_TRACE_ID: "1" }, () => false, AGENT_MARKERS).kind).toBe("person");
});

test.each([
  [{ WARDEN_AGENT_ID: "bot", WARDEN_AGENT_CLASS: "ci", GEMINI_CLI: "1" }, "bot", "ci"],
  [{ GEMINI_CLI: "1", WARDEN_AGENT_CLASS: "" }, "gemini", undefined],
  [{ WARDEN_AGENT_ID: "" }, "agent", undefined],
  [{ CLAUDECODE: "" }, "claude", undefined],
])("%j is the agent %s, of class %s", (env, id, agentClass) =>
  expect(identifyCaller(env, () => false, AGENT_MARKERS)).toMatchObject({
    kind: "agent",
    id,
    agentClass,
  }),
);

test.each([
  ["low", false, [], true],
  ["low", true, [], false],
  ["high", false, [], false],
  ["high", true, ["user"], true],
])(
  "a listed field at %s risk, stored as high: %s, with %j recorded, is public: %s",
  (risk, storedAsHighRisk, recorded, expected) => {
    const protection = { storedAsHighRisk, recordedPublic: new Set(recorded) };
    expect(isPublicField({ risk, public: ["user"] }, protection, "user")).toBe(expected);
    expect(isPublicField({ risk }, protection, "user")).toBe(false);
  },
);
