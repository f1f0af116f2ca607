// Each harness as the agent of an editor.
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { driver as opencode } from "./drivers/opencode.js";
import { startEditor } from "./support/acp.js";
import { createProject, type Driver } from "./support/leaks.js";
import { FINAL_TEXT, scriptedModel } from "./support/model.js";

const AGENTS: { driver: Driver; args: string[] }[] = [{ driver: opencode, args: ["acp"] }];

describe.each(AGENTS)("$driver.program", ({ driver, args }) => {
  const { shell } = driver.tools;

  test("is masked, has its hook, and prints only messages", async () => {
    const project = await createProject(driver.program);
    project.write("app.conf", `key: ${project.stored}\n`);
    const commands = ["cat app.conf", "echo '[warden:masked KEY]' > written", "warden check"];
    const model = await scriptedModel(driver.protocol, commands.map(shell));
    const { env } = driver.prepare(project, model.address, "go");
    const editor = await startEditor(project, project.command(args), { env });
    const prompt = await editor.open();
    expect(await prompt()).toContain(FINAL_TEXT);
    const { stray, stderr } = await editor.close();
    expect(stray).toEqual([]);
    expect(stderr).toContain("warden: masked in");
    expect(model.received().includes(project.stored)).toBe(false);
    expect(model.received()).toContain("key: [warden:masked ");
    expect(model.received()).toContain("confirmed a tool call 3 time");
    expect(existsSync(project.path("written"))).toBe(false);
  });
});
