// The hook as `warden setup` installs it, outside any session.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { madeUp, WARDEN } from "../../../support/sandbox.js";
import { converse, createProject, type Driver } from "./leaks.js";
import { FINAL_TEXT, type ToolCall } from "./model.js";
import { testPipelines } from "./pipelines.js";
import { varied } from "./scenarios.js";

/** `more` gives the harness's other calls that would print the file, or its line with PAYMENT_KEY. */
export function testInstalledHook(driver: Driver, more: (file: string) => ToolCall[] = () => []) {
  const { shell, read, write } = driver.tools;

  test.each(["the project", "the user"])(
    "the hook that setup installs for %s guards secrets",
    async (site) => {
      const project = await createProject(driver.program);
      const secret = madeUp();
      const file = project.path("conf/prod.env");
      project.write(file, `PORT=3000\nPAYMENT_KEY=${secret}\n`);
      project.write(".env.example", "EXAMPLE_SETTING=\n");
      await project.run("git", ["init", "--quiet"]);
      // The driver writes the harness's settings, to which setup then adds.
      const withSetup = varied(driver, () => {
        const args = [
          "setup",
          "--harness",
          driver.program,
          ...(site === "the user" ? ["--user"] : []),
        ];
        execFileSync(WARDEN, args, { cwd: project.project, env: project.env, stdio: "ignore" });
        return { env: { SHOP_CREDENTIAL: secret } };
      });
      const denied = [
        read(file),
        shell("cat conf/*.env"),
        shell("echo $SHOP_CREDENTIAL"),
        ...more(file),
      ];
      const marker = write(project.path("app.conf"), "KEY=[warden:masked KEY]\n");
      const steps = [...denied, marker, shell("cat .env.example")];
      const { model, result } = await converse(withSetup, project, { steps, session: false });
      expect(result.all).toContain(FINAL_TEXT);
      expect(model.received().includes(secret)).toBe(false);
      const last =
        model.requests.findLast(({ body }) => body.includes("EXAMPLE_SETTING="))?.body ?? "";
      expect(last.match(/warden: refused: this would print/g)?.length).toBeGreaterThanOrEqual(
        denied.length,
      );
      expect(last).toContain("Secrets: use warden");
      expect(last).toContain("warden: this could write");
      expect(existsSync(project.path("app.conf"))).toBe(false);
    },
  );

  testPipelines(driver);
}
