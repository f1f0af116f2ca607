import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readSetting } from "../../src/config/settings.js";
import { findFolders } from "../../src/os/folders.js";
import { collapseRuleFor } from "../../src/rules/guards.js";
import { createSandbox } from "../support/sandbox.js";

function machine(system?: object | string, own?: object | string) {
  const box = createSandbox();
  const folders = findFolders(box.env);
  const files = [box.path("system.yaml"), join(folders.config, "config.yaml")];
  [system, own].forEach((content, at) => {
    if (content) box.write(files[at], typeof content === "string" ? content : stringify(content));
  });
  const systemFiles = [box.path("absent.yaml"), files[0]];
  return { ...box, setting: (name) => readSetting(folders, name, systemFiles) };
}

test.each([
  [undefined, undefined, undefined],
  [undefined, 500, 500],
  [10, undefined, 10],
  [10, 500, 10],
  [10, 3, 3],
  [0, 3, 0],
])("a budget of %s for the system and %s for the user is %s", async (system, own, expected) => {
  expect(await machine({ budget: system }, { budget: own }).setting("budget")).toBe(expected);
});

test("a user can tighten the guards that the system's rules cover, and loosen only others", async () => {
  const system = [
    { prefix: "/secret/", ratio: 0.5 },
    { prefix: "secret/flags/", exempt: true },
  ];
  const own = [
    { minimum: 999 },
    { prefix: "secret/app/", ratio: 0, exempt: true },
    { prefix: "secret/certs/", ratio: 0.9, minimum: 4 },
    { prefix: "secret/flags/real", exempt: false },
    { prefix: "other/", exempt: true },
  ];
  const rules = await machine({ guards: system }, { guards: own }).setting("guards");
  const at = (mount: string, path: string) => collapseRuleFor({ mount, path }, rules);
  const usual = collapseRuleFor({ mount: "any", path: "any" });
  expect(at("secret", "app/db")).toMatchObject({ ...usual, ratio: 0.5 });
  expect(at("secret", "certs/web")).toMatchObject({ ratio: 0.9, minimum: 4, exempt: false });
  expect(at("secret", "flags/beta").exempt).toBe(true);
  expect(at("secret", "flags/real").exempt).toBe(false);
  expect(at("other", "x")).toMatchObject({ ratio: usual.ratio, minimum: 999, exempt: true });
});

test("the lower novelty threshold holds, and the user's endpoint does not", async () => {
  const own = { overlap: 1, duplicate: 0.9, embeddings: { url: "http://127.0.0.1:1" } };
  const { setting } = machine({ novelty: { overlap: 0.7, duplicate: 0.95 } }, { novelty: own });
  expect(await setting("novelty")).toEqual({ overlap: 0.7, duplicate: 0.9 });
});

test.each([
  ["cat > own", ["system", "own"]],
  ["if ) 'broken", ["system"]],
])("the system's notify runs beside the user's %s", async (own, told) => {
  const { setting, run, read } = machine({ notify: ["tee", "system"] }, { notify: own });
  const notice = '{"message":"it\'s $HOME \\n"}\n';
  await run("/bin/sh", ["-c", await setting("notify")], { input: notice });
  for (const file of told) expect(read(file)).toBe(notice);
});

test("a broken file stops what needs it, but the user's cannot silence the system's notify", async () => {
  await expect(machine("budget: many", { budget: 5 }).setting("budget")).rejects.toThrow(
    "system.yaml",
  );
  const { setting } = machine({ budget: 5, notify: "true" }, "notify: [");
  await expect(setting("budget")).rejects.toThrow("config.yaml");
  expect(await setting("notify")).toBe("true");
});
