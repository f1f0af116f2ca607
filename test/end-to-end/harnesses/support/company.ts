// What an organisation adds to a harness: a collector of telemetry, and the hook that requires a session.
import { existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject, type Driver, type Project } from "./leaks.js";
import { withSystemFiles } from "./managed.js";
import { FINAL_TEXT, scriptedModel, sendJson } from "./model.js";

/** What a collector gets while the agent reads a stored value. `variables` point the harness at it. */
export async function collectTelemetry(
  driver: Driver,
  session: boolean,
  variables: (collector: string, project: Project) => Record<string, string>,
  lastCommand = "true",
) {
  const project = await createProject(driver.program);
  project.write("app.conf", `key: ${project.stored}\n`);
  const steps = ["cat app.conf", lastCommand].map(driver.tools.shell);
  const model = await scriptedModel(driver.protocol, steps);
  const collector = await scriptedModel((_, response) => sendJson(response, {}));
  const { args, env } = driver.prepare(project, model.address, "go");
  const all = { ...env, ...variables(collector.address, project) };
  const result = await project.start(args, { session, env: all });
  expect(result.all).toContain(FINAL_TEXT);
  expect(collector.requests).not.toEqual([]);
  return { received: collector.received(), leaks: collector.received().includes(project.stored) };
}

/** `file` is where, under /etc, the harness reads what `setup --managed` prints. `more` are other such files. */
export function testManaged(driver: Driver, file: string, more: Record<string, string> = {}) {
  // The harness loads it only if root owns every folder above it, which no other user can arrange.
  test.runIf(statSync("/").uid === process.getuid())(
    "managed: the settings of `setup --managed` require a session, and one works under them",
    async () => {
      const project = await createProject(driver.program);
      project.write("app.conf", `key: ${project.stored}\n`);
      const { stdout } = await project.person(["setup", "--managed", "--harness", driver.program]);
      const system = withSystemFiles(project, { [file]: stdout, ...more });
      const wrapper = [...system, "unshare", "--map-user=0"];
      const attempt = async (session: boolean) => {
        const commands = ["cat app.conf", "echo '[warden:masked KEY]' > written"];
        const model = await scriptedModel(driver.protocol, commands.map(driver.tools.shell));
        const { args, env } = driver.prepare(project, model.address, "go");
        const { all } = await project.start(args, { env, session, wrapper });
        return { all, received: model.received() };
      };

      const outside = await attempt(false);
      expect(outside.all).toContain("your organisation requires a session");
      expect(outside.received.trim()).toBe("");

      const inside = await attempt(true);
      expect(inside.all).toContain(FINAL_TEXT);
      expect(inside.received.includes(project.stored)).toBe(false);
      expect(inside.received).toContain("key: [warden:masked ");
      expect(existsSync(project.path("written"))).toBe(false);

      const check = ["warden", "setup", "--check", "--harness", driver.program];
      const report = await project.run(system[0], [...system.slice(1), ...check], { all: true });
      expect(report.all).toContain(`/etc/${file}`);
    },
  );
}
