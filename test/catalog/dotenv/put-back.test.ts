import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { EXIT } from "../../../src/model/errors.js";
import { startSession } from "../../session/support.js";
import { madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";
import { atTerminal, projectWith } from "./support.js";

const KEY = madeUp();
const FILE = `TRANSPORT=console\nAPI_KEY=${KEY}\n`;
const moved = (name) => `# ${name} is in warden (lane env)\n`;
const RESTORED = `TRANSPORT=console\n${moved("API_KEY")}`;

async function imported(
  files = { ".env": FILE },
  { secret = ["TRANSPORT"], sandbox = undefined } = {},
) {
  const box = projectWith(files, sandbox);
  const mount = sandbox ? ["--mount", sandbox.mount] : [];
  expect((await box.person(["import", "--remove", ...mount, "--secret", ...secret])).exitCode).toBe(
    0,
  );
  return {
    ...box,
    putBack: (...flags) => box.person(["import", "--remove", "--public", "TRANSPORT", ...flags]),
    lanes: () => parse(box.read("catalog.yaml")).lanes,
    state: () => [box.read(".env"), box.read("catalog.yaml")],
    editLane(keys) {
      const catalog = parse(box.read("catalog.yaml"));
      Object.assign(catalog.lanes[0], keys);
      box.write("catalog.yaml", stringify(catalog));
    },
  };
}

describeEachStore("putting a line back", (sandboxFor) => {
  test("ends its delivery and masking for good, and a teammate can follow", async () => {
    const box = await imported(undefined, { sandbox: await sandboxFor({ lanes: [] }) });
    const teammatesFile = box.read(".env");
    const echo = async () => (await box.person(["run", "--", "echo", "console.log", KEY])).stdout;
    const { exitCode, stdout, stderr } = await box.putBack();
    expect(exitCode, stderr).toBe(0);
    expect(stdout + stderr).not.toMatch(/console|nothing to import/);
    expect(box.read(".env")).toBe(RESTORED);
    expect(box.lanes()).toMatchObject([{ stays: ["TRANSPORT"] }]);
    expect(await box.seen(["TRANSPORT", "API_KEY"])).toEqual(["unset", KEY]);
    expect(await echo()).toBe("console.log [warden:masked API_KEY]\n");

    const after = box.state();
    for (const again of [() => box.person(["import", "--remove"]), box.putBack]) {
      expect((await again()).stderr).toContain("nothing to import");
      expect(box.state()).toEqual(after);
    }
    box.write(".env", teammatesFile);
    await box.putBack();
    expect(box.state()).toEqual(after);
  });
});

test("several names come back byte for byte in each layer, and may empty a lane", async () => {
  const files = {
    ".env": `PORT=1\r\nexport TRANSPORT="console" # or smtp\r\nGATEWAY='stripe'`,
    ".env.production": "TRANSPORT=smtp\n",
  };
  const box = await imported(files, { secret: ["TRANSPORT", "GATEWAY"] });
  const { stdout } = await box.putBack("GATEWAY", "--json");
  expect(JSON.parse(stdout).restored).toEqual([
    { file: ".env", lane: "env", variables: ["TRANSPORT", "GATEWAY"] },
    { file: ".env.production", lane: "env-production", variables: ["TRANSPORT"] },
  ]);
  for (const [name, text] of Object.entries(files)) expect(box.read(name)).toBe(text);
  expect(await box.seen(["TRANSPORT", "GATEWAY"], ["--env", "production"])).toEqual([
    "unset",
    "unset",
  ]);
  const log = JSON.parse((await box.person(["audit", "--json"])).stdout);
  for (const event of [
    { event: "delivery", mode: "export" },
    { event: "catalog", mode: "import" },
  ])
    expect(log.slice(-8)).toContainEqual(
      expect.objectContaining({ ...event, lane: "env-production" }),
    );
});

test("a layer that is not named keeps its value, and does not draw the line in again", async () => {
  const box = await imported({ ".env": FILE, ".env.production": "TRANSPORT=smtp\n" });
  const { stderr } = await box.person(["import", ".env", "--remove", "--public", "TRANSPORT"]);
  expect(stderr).toContain("env-production still delivers TRANSPORT");
  await box.person(["import", "--remove"]);
  expect(box.read(".env")).toBe(RESTORED);
  expect(await box.seen(["TRANSPORT"], ["--env", "production"])).toEqual(["smtp"]);
});

test("after --split a line comes back once, from the lane that has it", async () => {
  const box = projectWith({ ".env": FILE });
  await box.person(["import", "--remove", "--split", "--public", "TRANSPORT"]);
  await box.person(["import", "--remove", "--split", "--secret", "TRANSPORT"]);
  const { stdout } = await box.person(["import", "--remove", "--json", "--public", "TRANSPORT"]);
  expect(JSON.parse(stdout).restored).toEqual([
    { file: ".env", lane: "transport", variables: ["TRANSPORT"] },
  ]);
  expect(box.read(".env")).toBe("TRANSPORT=console\n# API_KEY is in warden (lane api-key)\n");
  expect(await box.seen(["TRANSPORT", "API_KEY"])).toEqual(["unset", KEY]);
});

test("with no comment the line goes at the end, while a new secret moves", async () => {
  const box = await imported();
  box.write(".env", `NEW_KEY=${madeUp()}`);
  await box.putBack();
  expect(box.read(".env")).toBe(`${moved("NEW_KEY")}TRANSPORT=console\n`);
});

test("another value in the file is a conflict, unless --replace keeps it", async () => {
  const box = await imported();
  box.write(".env", `${box.read(".env")}TRANSPORT=smtp\nNEW_KEY=${madeUp()}\n`);
  const before = box.state();
  const { exitCode, stderr } = await box.putBack();
  expect(exitCode).toBe(EXIT.conflict);
  expect(stderr).toContain(".env:3 sets TRANSPORT");
  expect(stderr).not.toMatch(/smtp|console/);
  expect(box.state()).toEqual(before);
  await box.putBack("--replace");
  expect(box.read(".env")).toBe(`${moved("API_KEY")}TRANSPORT=smtp\n${moved("NEW_KEY")}`);

  await box.person(["import", "--remove", "--replace", "--secret", "TRANSPORT"]);
  expect(await box.seen(["TRANSPORT"])).toEqual(["smtp"]);
});

test("a bound value comes back itself, and only its own binding goes", async () => {
  const value = madeUp();
  const box = await imported({ ".env": `TRANSPORT=${value}\nAPI_KEY=${KEY}\n` });
  box.editLane({ hosts: { TRANSPORT: ["mail.example.test"], API_KEY: ["api.example.test"] } });
  await box.putBack();
  expect(box.read(".env")).toBe(`TRANSPORT=${value}\n${moved("API_KEY")}`);
  expect(box.lanes()[0].hosts).toEqual({ API_KEY: ["api.example.test"] });
});

test("a variable with no stored value stays in its lane, unless it is optional", async () => {
  const box = await imported();
  box.editLane({ env: { TRANSPORT: "absent" } });
  const before = box.state();
  expect((await box.putBack()).exitCode).toBe(EXIT.missing);
  expect(box.state()).toEqual(before);
  box.editLane({ optional: ["TRANSPORT"] });
  expect((await box.putBack()).exitCode).toBe(0);
  expect(box.read(".env")).toBe(moved("API_KEY"));
});

test("nothing changes without --remove, or for an agent", async () => {
  const box = await imported();
  const before = box.state();
  const { stdout, stderr } = await box.person(["import", "--json", "--public", "TRANSPORT"]);
  expect(stderr).toContain("to put TRANSPORT back in .env, run this again with --remove");
  expect(JSON.parse(stdout).restored).toEqual([]);
  const args = ["import", "--remove", "--public", "TRANSPORT"];
  expect((await box.agent(args)).exitCode).toBe(EXIT.refused);
  const { inside } = await startSession(box, { flags: ["--yes"] });
  expect((await inside(`warden ${args.join(" ")}`)).exitCode).toBe(EXIT.refused);
  expect(box.state()).toEqual(before);
});

test("the prompt takes the name of a variable that has moved", async () => {
  const box = await imported();
  const { exitCode, screen } = await atTerminal(
    box,
    ["import"],
    [
      ["[y/N]", "TRANSPORT"],
      ["as shown? [y/N]", "y"],
    ],
  );
  expect(screen).toMatch(/is in the store: TRANSPORT, API_KEY[^]*goes back to the file: TRANSPORT/);
  expect([exitCode, box.read(".env")]).toEqual([0, RESTORED]);
});

test("if the catalog cannot be changed, both places have the value, and a second try finishes", async () => {
  const box = await imported();
  const catalog = box.read("catalog.yaml");
  // The lock is a folder, so a file in its place stops every edit.
  box.write("catalog.yaml.lock", "");
  expect((await box.putBack()).exitCode).not.toBe(0);
  expect(box.state()).toEqual([RESTORED, catalog]);
  rmSync(box.path("catalog.yaml.lock"));
  expect((await box.putBack()).exitCode).toBe(0);
  expect([box.read(".env"), await box.seen(["TRANSPORT"])]).toEqual([RESTORED, ["unset"]]);
});
