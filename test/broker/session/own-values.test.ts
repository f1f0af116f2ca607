import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { EXIT } from "../../../src/model/errors.js";
import { secretAt } from "../../../src/model/store.js";
import { findFolders } from "../../../src/os/folders.js";
import { LocalStore } from "../../../src/stores/local/store.js";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { editorSession, lane, projectIn } from "./support.js";

const { refused } = EXIT;
const WHY = "--message 'written by a test'";
const use = (id: string) => `access ${id} --exec true`;

test("a clone that names another project's values gets only those that it stored", async () => {
  const box = createSandbox();
  const catalog = { project: "shop-1", writes: "open", lanes: [lane("api"), lane("empty")] };
  const theirs = await projectIn(box, "shop", catalog).put("api");
  const clone = projectIn(box, "clone", { ...catalog, lanes: [...catalog.lanes, lane("own")] });
  await clone.put("own");
  const { prompt, statuses, seen } = await editorSession(box);
  expect(await prompt(clone)).toMatch(/2 lanes of \S+clone\S+ wait for you; `warden session`/);
  expect(await seen(theirs)).toBe("[warden:masked KEY]");
  const beyond = [
    use("api"),
    "history api",
    `put empty --generate ${WHY}`,
    "catalog add --id new --owner web --path new --env NEW=new",
    "catalog discover secret --dry-run",
    "review list",
  ];
  expect(await statuses(clone, use("own"), ...beyond)).toEqual([0, ...beyond.map(() => refused)]);

  expect((await clone.person(["session"])).stderr).toContain("It serves 3 lanes");
  expect(await statuses(clone, use("api"))).toEqual([0]);
});

test("a secret stops being a catalog's own once another writes it, and does not become so", async () => {
  const box = createSandbox();
  const [clone, shop] = ["clone", "shop"].map((name) =>
    projectIn(box, name, { lanes: [lane("api")] }),
  );
  await clone.put("api");
  const { prompt, statuses } = await editorSession(box);
  expect(await prompt(clone)).toBe("");
  await shop.put("api");
  await clone.put("api");
  expect(await statuses(clone, use("api"))).toEqual([refused]);
});

test("the audit log tells whose a value is that an earlier release stored", async () => {
  const box = createSandbox();
  const lanes = [lane("api"), lane("own")];
  const [clone, shop] = ["clone", "shop"].map((name) => projectIn(box, name, { lanes }));
  await shop.put("api");
  await clone.put("own");
  const store = new LocalStore(findFolders(box.env));
  for (const { path } of lanes)
    await store.annotate(secretAt("secret", path), { warden_origin: null });
  const { prompt, statuses } = await editorSession(box);
  await prompt(clone);
  expect(await statuses(clone, use("own"), use("api"))).toEqual([0, refused]);
});

test("a link to an approved catalog is not approved with it", async () => {
  const box = createSandbox();
  const shop = projectIn(box, "shop", { lanes: [lane("api")] });
  await Promise.all([shop.put("api"), shop.person(["session"])]);
  const clone = projectIn(box, "clone");
  symlinkSync("../shop/catalog.yaml", `${clone.cwd}/catalog.yaml`);
  const { prompt, statuses } = await editorSession(box);
  await prompt(clone);
  expect(await statuses(clone, use("api"))).toEqual([refused]);
});

test("the person's token goes nowhere for a catalog that they have not approved", async () => {
  const server = await mockServer((_, response) => response.writeHead(403).end("{}"));
  const box = createSandbox(undefined, { BAO_ADDR: server.address, BAO_TOKEN: madeUp() });
  const lanes = [lane("api"), lane("draft", { status: "draft" })];
  const clone = projectIn(box, "clone", { store: "openbao", lanes });
  const { prompt, statuses, seen } = await editorSession(box);
  await prompt(clone);
  const beyond = [
    use("api"),
    "check",
    "catalog discover secret --dry-run",
    "catalog add --id new --owner web --path new --env NEW=new",
    "review list",
  ];
  expect(await statuses(clone, ...beyond)).toEqual(beyond.map(() => refused));
  await statuses(clone, "taint", "audit --digest", `request NEW_KEY ${WHY}`);
  await seen("hello");
  expect(server.requests).toEqual([]);

  await clone.person(["session"]);
  await seen("hello");
  expect(server.requests).not.toEqual([]);
});

test("an agent can start a catalog and store in it, but not loosen it", async () => {
  const box = createSandbox();
  const app = projectIn(box, "app");
  app.write(".env", `API_KEY=${madeUp()}\n`);
  const { prompt, statuses } = await editorSession(box);
  expect(await prompt(app)).toBe("");
  const work = [
    "init",
    "import .env",
    "catalog add --id new --owner web --path new --env NEW=new",
    `put new --generate ${WHY}`,
    use("new"),
    use("env"),
    "review list",
  ];
  expect(await statuses(app, ...work)).toEqual(work.map(() => 0));

  const catalog = parse(box.read(`${app.cwd}/catalog.yaml`));
  app.setCatalog({ ...catalog, lanes: catalog.lanes.map((each) => ({ ...each, risk: "low" })) });
  expect(await statuses(app, "access new")).toEqual([refused]);
  expect(await app.person(["session"])).toMatchObject({
    exitCode: EXIT.queued,
    stderr: expect.stringContaining("new: risk is now low"),
  });
});
