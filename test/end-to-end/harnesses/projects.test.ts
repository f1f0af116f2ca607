// One process of a real harness, started in the home folder, that an editor leads into two projects.
import { expect, test } from "vitest";
import { lane, projectIn } from "../../broker/session/support.js";
import { madeUp } from "../../support/sandbox.js";
import { install } from "../../support/tools.js";
import { shell as codexShell } from "./drivers/codex.js";
import { driver as copilot } from "./drivers/copilot.js";
import { driver as gemini } from "./drivers/gemini.js";
import { driver as opencode } from "./drivers/opencode.js";
import { startEditor } from "./support/acp.js";
import { behindProxy } from "./support/chatgpt.js";
import { programPath } from "./support/install.js";
import { createProject, type Project } from "./support/leaks.js";
import { scriptedModel } from "./support/model.js";

const SCRIPT = "cat app.conf; warden access api --exec -- sh -c 'echo got $KEY$API_KEY'";

/** The gap ends the first conversation. */
const inEach = (shell) => [shell(SCRIPT), undefined, shell(SCRIPT)];

async function expectFollowed(project: Project, model, command: string[], env: object) {
  const shop = projectIn(project, "shop", { project: "shop-1", lanes: [lane("api")] });
  const inFile = madeUp();
  const stored = await shop.put("api");
  shop.write(".env", `SHOP_KEY=${inFile}\n`);
  shop.write("app.conf", `one ${stored} two ${inFile}\n`);
  project.write("app.conf", `key: ${project.stored}\n`);
  const editor = await startEditor(project, command, { env, cwd: project.home });
  for (const folder of [shop.cwd, project.project]) {
    const prompt = await editor.open(folder);
    await prompt();
  }
  const received = model.received();
  const expected = [
    "one [warden:masked KEY] two [warden:masked SHOP_KEY]",
    "got [warden:masked KEY]",
    "got [warden:masked API_KEY]",
  ];
  expect([stored, inFile, project.stored].filter((value) => received.includes(value))).toEqual([]);
  expect(expected.filter((text) => received.includes(text))).toEqual(expected);
}

test.each([
  { driver: gemini, args: ["--acp", "--model", "gemini-2.5-flash"] },
  { driver: copilot, args: ["--acp"] },
  { driver: opencode, args: ["acp"] },
])("$driver.program is masked and served in each project", async ({ driver, args }) => {
  const project = await createProject(driver.program);
  const model = await scriptedModel(driver.protocol, inEach(driver.tools.shell));
  const { env } = driver.prepare(project, model.address, "go");
  await expectFollowed(project, model, project.command(args), env);
});

test("codex app-server is masked and served in each project", async () => {
  const { project, model, env, own } = await behindProxy({ steps: inEach(codexShell) });
  own("auth.json", JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: madeUp() }));
  project.write("wrapper", `#!/bin/sh\nexec ${project.command([]).join(" ")} "$@"\n`);
  await project.run("chmod", ["+x", "wrapper"]);
  // The adapter needs Node 22.
  const adapter = [install("node", "nodejs=22"), programPath("codex-acp")];
  await expectFollowed(project, model, adapter, { ...env, CODEX_PATH: project.path("wrapper") });
});
