import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { EXIT } from "../../src/model/errors.js";
import { projectWith } from "../catalog/dotenv/support.js";
import { startSession } from "../session/support.js";
import { madeUp } from "../support/sandbox.js";
import { describeEachStore } from "../support/server.js";
import { certificateForFile, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const PLACEHOLDER = expect.stringContaining("placeholder");
const [A, B, C] = ["a", "b", "c"].map((name) => `${name}.example.test`);

const hostsIn = (box) => parse(box.read("catalog.yaml")).lanes.map(({ hosts }) => hosts);
function editLanes(box, keys) {
  const catalog = parse(box.read("catalog.yaml"));
  for (const lane of catalog.lanes) Object.assign(lane, keys);
  box.write("catalog.yaml", stringify(catalog));
}

async function imported(files, sandbox?) {
  const box = projectWith(files, sandbox);
  const { exitCode, stderr } = await box.person([
    "import",
    "--remove",
    ...(sandbox ? ["--mount", box.mount] : []),
  ]);
  expect(exitCode, stderr).toBe(0);
  const bind = async (who, ...args) => (await box[who](["bind", ...args])).exitCode;
  /** Which of the three hosts get the variable's value. */
  const reached = async (name) => {
    const { api, env } = await startInternet(certificate);
    const script = `curl -sS -H "Authorization: $${name}" https://${A} https://${B} https://${C}`;
    await box.person(["run", "--", "sh", "-c", script], { env });
    expect(api.seen).toHaveLength(3);
    return [A, B, C].filter((_, at) => !api.seen[at].headers.authorization.includes("placeholder"));
  };
  return { ...box, bind, reached };
}

describeEachStore("bind", (sandboxFor) => {
  const project = async (files) => imported(files, await sandboxFor({ lanes: [] }));

  test("takes a token's usual hosts, in the lane that `set` would use, and records them", async () => {
    const plain = madeUp();
    const staging = token("npm_");
    const box = await project({
      ".env": `NPM_TOKEN=${token("npm_")}\nOTHER_KEY=${plain}\n`,
      ".env.staging": `NPM_TOKEN=${staging}\n`,
    });
    expect(hostsIn(box)).toEqual([undefined, undefined]);
    expect(await box.person(["bind", "NPM_TOKEN"])).toMatchObject({
      stdout: "env: NPM_TOKEN goes only to registry.npmjs.org\n",
      stderr: expect.stringContaining("not bound in env-staging"),
    });
    expect(await box.seen(["NPM_TOKEN"], ["--env", "staging"])).toEqual([staging]);
    expect(await box.bind("person", "OTHER_KEY", A, "--env", "staging")).toBe(EXIT.missing);
    const { stdout } = await box.person(["bind", "NPM_TOKEN", A, "--env", "staging", "--json"]);
    expect(JSON.parse(stdout)).toEqual({ lane: "env-staging", variable: "NPM_TOKEN", hosts: [A] });
    expect(hostsIn(box)).toEqual([{ NPM_TOKEN: ["registry.npmjs.org"] }, { NPM_TOKEN: [A] }]);
    editLanes(box, { hosts: undefined });
    expect(await box.seen(["NPM_TOKEN", "OTHER_KEY"])).toEqual([PLACEHOLDER, plain]);
  });

  test.each([false, true])(
    "lets anyone narrow, and only a person widen (policies applied: %s)",
    async (isApplied) => {
      const value = token();
      const box = await project({ ".env": `KEY=${value}\n` });
      expect(await box.bind("person", "KEY", A, B)).toBe(0);
      if (isApplied) expect((await box.person(["policy", "apply"])).exitCode).toBe(0);
      const catalog = box.read("catalog.yaml");
      expect(await box.bind("agent", "KEY", A, C)).toBe(EXIT.refused);
      expect(await box.bind("agent", "KEY", "--remove")).toBe(EXIT.refused);
      expect(box.read("catalog.yaml")).toBe(catalog);
      expect(await box.bind("agent", "KEY", B, "--remove")).toBe(0);
      editLanes(box, { hosts: [A, B] });
      expect(await box.bind("agent", "KEY", A, B)).toBe(EXIT.refused);
      expect(await box.reached("KEY")).toEqual([A]);

      expect((await box.person(["bind", "KEY", B, C])).stderr).toContain(`no longer goes to ${A}`);
      expect(await box.reached("KEY")).toEqual([B, C]);
      expect(await box.bind("person", "KEY", "--remove")).toBe(0);
      expect(hostsIn(box)).toEqual([undefined]);
      expect(await box.seen(["KEY"])).toEqual([value]);
    },
  );

  test("records no other edit of the catalog", async () => {
    const box = await project({ ".env": `KEY=${token()}\nOTHER_KEY=${token()}\n` });
    editLanes(box, { hosts: [A], requests: ["POST /*"] });
    await box.person(["policy", "apply"]);
    editLanes(box, { hosts: [A, C], requests: undefined });
    expect((await box.person(["bind", "KEY", B])).stderr).toContain(`${B} (POST /*)`);
    expect(hostsIn(box)).toEqual([{ KEY: [B], OTHER_KEY: [A, C] }]);
    const { stderr } = await box.person(["run", "--", "true"]);
    expect(stderr).toContain(`OTHER_KEY goes to ${A} (POST /*)`);
  });
});

test("in a session an agent can bind and narrow, and a person's widening counts at once", async () => {
  const box = await imported({ ".env": `KEY=${token()}\n` });
  const { inside, end } = await startSession(box, { flags: ["--yes"] });
  expect((await inside(`warden bind KEY ${A}`)).exitCode).toBe(0);
  expect((await inside("warden run -- printenv KEY")).stdout).toEqual(PLACEHOLDER);
  expect((await inside(`warden bind KEY ${B}`)).exitCode).toBe(EXIT.refused);
  expect(await box.bind("person", "KEY", B)).toBe(0);
  expect(await inside("warden run -- true")).toMatchObject({ exitCode: 0, stderr: "" });
  await end();
});

test("what cannot work is refused with its cause, and what may fail is named", async () => {
  const refused = [
    ["HOOK", token("whsec_"), [A], "needs the value itself"],
    ["SESSION_SECRET", madeUp(), [A], "needs the value itself"],
    ["CACHE_URL", `redis://app:${madeUp()}@${A}`, [], "only for HTTPS, PostgreSQL and SSH"],
    [
      "TWINE_PASSWORD",
      token("pypi-AgENdGVzdC5weXBpLm9yZwI"),
      ["upload.pypi.org"],
      "for test.pypi.org",
    ],
    ["PLAIN_KEY", madeUp(), [], "no usual host"],
    ["PATH_KEY", madeUp(), [`https://${A}/v1`], "has no path"],
    ["PASTED_KEY", madeUp(), [token("ghp_")], "has no path, password or token"],
  ];
  const named = [
    ["SLACK_BOT_TOKEN", token("xoxb-"), [], "in a form"],
    ["STRIPE_KEY", token(), [], "own roots"],
    ["GITHUB_TOKEN", token("ghp_"), [], "on macOS"],
    ["OAUTH_CLIENT_SECRET", madeUp(), [A], "in a form"],
  ];
  const lines = [...refused, ...named].map(([name, value]) => `${name}=${value}\n`);
  const box = await imported({ ".env": lines.join("") });
  for (const [rows, status] of [
    [refused, EXIT.usage],
    [named, 0],
  ]) {
    expect(hostsIn(box)).toEqual([undefined]);
    for (const [name, value, hosts, cause] of rows) {
      const { exitCode, stderr } = await box.person(["bind", name, ...hosts]);
      expect([exitCode, stderr]).toEqual([status, expect.stringContaining(cause)]);
      expect(stderr).not.toContain(value.slice(-16));
    }
  }
});
