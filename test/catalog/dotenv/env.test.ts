import { parse } from "dotenv";
import { expect, test } from "vitest";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { atTerminal, projectWith } from "./support.js";

const dev = madeUp();
const inTests = madeUp();
const onlyDev = madeUp();

async function app() {
  const files = {
    ".env": `DB_PASS=${dev}\n`,
    ".env.development": `MAIL_KEY=${onlyDev}\n`,
    ".env.test": `DB_PASS=${inTests}\n`,
  };
  const box = projectWith(files, createSandbox());
  await box.person(["import", "--remove"]);
  box.install();
  box.write("record", 'echo "${DB_PASS-unset} ${MAIL_KEY-unset}" > seen');
  const after = async (script: string) => {
    const { exitCode, stderr } = await box.run("sh", ["-ec", script]);
    expect(exitCode, stderr).toBe(0);
    return box.read("seen").trim();
  };
  return { ...box, after };
}

test("it prints each format, for the mode that is named", async () => {
  const box = await app();
  const values = { DB_PASS: dev, MAIL_KEY: onlyDev };
  expect(JSON.parse((await box.person(["env", "--format", "json"])).stdout)).toEqual(values);
  expect(parse((await box.person(["env", "--format", "dotenv"])).stdout)).toMatchObject(values);
  expect(await box.after('eval "$(warden env)"; sh record')).toBe(`${dev} ${onlyDev}`);
  const switched = 'eval "$(warden env)"; eval "$(warden env --env test)"; sh record';
  expect(await box.after(switched)).toBe(`${inTests} unset`);
});

test("what it exported gives way to a later run, and what was set by hand does not", async () => {
  const box = await app();
  const run = "warden run --env test -- sh record";
  const load = 'eval "$(warden env)"';
  expect(await box.after(`${load}; ${run}`)).toBe(`${inTests} unset`);
  expect(await box.after(`set -a; eval "$(warden env --format dotenv)"; ${run}`)).toBe(
    `${inTests} unset`,
  );
  expect(await box.after(`${load}; DB_PASS=mine; ${run}`)).toBe("mine unset");
  expect((await box.run("sh", ["-c", `${load}; warden run -- sh record`])).exitCode).toBe(2);
  expect(await box.after(`${load}; warden session -- ${run}`)).toBe(`${inTests} unset`);
  const rotate = `echo ${madeUp()} | warden set DB_PASS`;
  expect(await box.after(`${load}; ${rotate}; ${run}`)).toBe(`${inTests} unset`);
});

test("an agent gets nothing, and a terminal only on request", async () => {
  const box = await app();
  expect(await box.agent(["env", "--unsafe-stdout"])).toMatchObject({ exitCode: 7, stdout: "" });
  const refused = await atTerminal(box, ["env"], []);
  expect(refused.exitCode).toBe(2);
  expect(refused.screen).not.toContain(dev);
  expect((await atTerminal(box, ["env", "--unsafe-stdout"], [])).screen).toContain(dev);
});

test("any text stays text, and bound values and files are left out by name", async () => {
  const env = { TEXT: "text", API_KEY: "key" };
  const hosts = { API_KEY: ["api.example.com"] };
  const box = createSandbox({
    lanes: [{ id: "env", dotenv: ".env", path: "env", env, files: { PEM: "pem" }, hosts }],
  });
  const text = `a'b"c\\'\\\\ $(touch ran) \`touch ran\` $HOME !!\n${madeUp()}\\`;
  for (const [field, value] of Object.entries({ text, key: dev, pem: onlyDev }))
    await box.put("env", value, "--field", field);
  const { stdout, stderr } = await box.person(["env"]);
  expect(stderr).toContain("left out API_KEY (bound), PEM (a file)");
  expect(stdout).not.toMatch(/API_KEY|PEM/);
  expect((await box.run("sh", [], { input: `${stdout}printenv TEXT` })).stdout).toBe(`${text}\n`);
});
