// Bound values where a project's variables come from dotenv files.
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { keysWithout } from "../../src/catalog/lane-plan.js";
import { EXIT } from "../../src/model/errors.js";
import { projectWith } from "../catalog/dotenv/support.js";
import { certificateForFile, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const PLACEHOLDER = expect.stringContaining("placeholder");

const hostsIn = (box) => parse(box.read("catalog.yaml")).lanes.map(({ hosts }) => hosts);
function dropHosts(box) {
  const catalog = parse(box.read("catalog.yaml"));
  for (const lane of catalog.lanes) delete lane.hosts;
  box.write("catalog.yaml", stringify(catalog));
}

test.each([
  [{ hosts: { A: ["a.com"], B: ["b.com"] } }, { hosts: { B: ["b.com"] } }],
  [{ hosts: { A: ["a.com"] }, env: { A: "a", B: "a" } }, { hosts: { B: ["a.com"] } }],
  [{ hosts: { A: ["a.com"] }, requests: ["GET /"] }, {}],
  [
    { hosts: ["a.com"], requests: ["GET /"] },
    { hosts: ["a.com"], requests: ["GET /"] },
  ],
  [{ hosts: ["a.com"], public: ["b"] }, {}],
])("without the variable A, %j has %j", (keys, expected) => {
  const lane = { env: { A: "a", B: "b" }, ...keys };
  const { hosts, requests } = { ...lane, ...keysWithout(lane, ["A"]) };
  expect({ hosts, requests }).toEqual(expected);
});

const BASE = {
  id: "env",
  dotenv: ".env",
  path: "env",
  env: { KEY: "KEY" },
  hosts: ["api.example.test"],
};
const TOP = {
  ...BASE,
  id: "env-test",
  dotenv: ".env.test",
  path: "test",
  extends: "env",
  hosts: ["test.example.test"],
};

async function layers() {
  const box = projectWith({ ".env": "" });
  box.setCatalog({ lanes: [BASE, TOP] });
  const base = token();
  const top = token();
  await box.put("env", base);
  await box.put("env-test", top);
  return { box, base, top };
}

test("`run` sends each layer's value to that layer's hosts, and a caller's own value as it is", async () => {
  const { box, base, top } = await layers();
  const { api, env } = await startInternet(certificate);
  const sent = async (flags, own = {}) => {
    const script =
      'curl -sS -H "Authorization: $KEY" https://api.example.test https://test.example.test';
    const { stdout, stderr } = await box.agent(["run", ...flags, "--", "sh", "-c", script], {
      env: { ...env, ...own },
    });
    expect(stdout, stderr).toBe("okok");
    return api.seen.splice(0).map(({ headers }) => headers.authorization);
  };
  expect(await sent(["--env", "development"])).toEqual([base, PLACEHOLDER]);
  expect(await sent(["--env", "test"])).toEqual([PLACEHOLDER, top]);
  const own = token();
  expect(await sent([], { KEY: own })).toEqual([own, own]);
  expect(await box.seen(["HTTPS_PROXY"], [], { env: { KEY: own } })).toEqual(["unset"]);

  expect(await box.seen(["KEY", "HTTPS_PROXY"], ["--no-proxy", "--env", "development"])).toEqual([
    base,
    "unset",
  ]);
  expect(
    (await box.agent(["run", "--no-proxy", "--env", "development", "--", "true"])).exitCode,
  ).toBe(EXIT.refused);
});

test("an export holds the real values, and a sealed one keeps them bound", async () => {
  const { box, base } = await layers();
  const laptop = projectWith({});
  const input = "open sesame";
  const file = laptop.path("backup.age");
  dropHosts(box);
  expect((await box.person(["export", "--out", file], { input })).exitCode).toBe(EXIT.guard);
  box.setCatalog({ lanes: [BASE, TOP] });
  expect((await box.person(["export", "--out", file], { input })).exitCode).toBe(0);

  laptop.setCatalog({ lanes: [{ ...BASE, hosts: undefined }] });
  expect((await laptop.person(["import", file], { input })).stderr).toContain(
    "has no `hosts` for KEY",
  );
  laptop.setCatalog({ lanes: [] });
  expect((await laptop.person(["import", file], { input })).exitCode).toBe(0);
  expect(hostsIn(laptop)).toEqual([BASE.hosts, TOP.hosts]);
  dropHosts(laptop);
  expect(await laptop.seen(["KEY"], ["--env", "development"])).toEqual([PLACEHOLDER]);

  await box.person(["export", "env", "--dotenv"]);
  expect(box.read(".env")).toContain(`KEY=${base}`);
});
