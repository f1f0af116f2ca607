import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { findDotenvFiles } from "../../src/catalog/dotenv/find.js";
import { SecretsAtHand } from "../../src/credentials/at-hand.js";
import { eventsDelivered } from "../../src/credentials/folder-watch.js";
import { candidatesBelow, formatOfFile } from "../../src/credentials/locate.js";
import { HARNESSES } from "../../src/harness/harnesses.js";
import { findFolders } from "../../src/os/folders.js";
import { createSandbox, madeUp } from "../support/sandbox.js";

function machine({ watches = false, variables = {} } = {}) {
  const box = createSandbox();
  const env = { HOME: box.home, ...variables };
  const folders = findFolders(env);
  const atHand = new SecretsAtHand(
    { env, project: [box.project], folders },
    { watches },
    HARNESSES,
  );
  /** Writes a new secret, and returns it. */
  const plant = (file: string) => {
    const value = madeUp();
    box.write(
      file,
      file.endsWith(".json") ? JSON.stringify({ token: value }) : `API_TOKEN=${value}\n`,
    );
    return value;
  };
  const learned = async () => {
    await eventsDelivered();
    return atHand.changed().map(({ secret }) => secret.reveal());
  };
  return { ...box, env, folders, atHand, plant, learned };
}

test.each([
  ["api/.env", "api/pyvenv.cfg", true],
  [".venv/.env", ".venv/pyvenv.cfg", true],
  ["apps/vendor/.env", "composer.json", true],
  ["src/target/deep/.env", "Cargo.toml", true],
  ["Pods/deep/.env", "package.json", true],
  ["vendor/.env", "go.mod", true],
  ["vendor/library/.env", "go.mod", false],
  ["target/debug/.env", "Cargo.toml", false],
  ["venv/lib/python3/site-packages/library/.env", "venv/pyvenv.cfg", false],
])("%s, with %s, is searched: %s", async (file, other, isSearched) => {
  const { plant, write, learned } = machine();
  write(other, "");
  const value = plant(file);
  expect(await learned()).toEqual(isSearched ? [value] : []);
});

test("import takes the project's own files, and none of a dependency or behind a link", () => {
  const { plant, write, path, project, home } = machine();
  const own = ["api/.env", "apps/vendor/.env"];
  const doubtful = ["api/src/library/.env", "vendor/library/.env"];
  for (const file of [...own, ...doubtful, "../outside/.env", "node_modules/library/.env"])
    plant(file);
  write("api/pyvenv.cfg", "");
  symlinkSync("../outside", path("shared"));
  symlinkSync("node_modules/library", path("library"));
  const { layers, others } = findDotenvFiles(project, home);
  expect(layers.map((file) => relative(project, file))).toEqual(own);
  expect(others.map((file) => relative(project, file))).toEqual(doubtful);
});

test.each([
  "Library/Application Support/com.vercel.cli/auth.json",
  "Library/Preferences/netlify/config.json",
  ".composer/auth.json",
  ".gemini/oauth_creds.json",
  "moved/.gemini/oauth_creds.json",
  "moved/.gemini/.env",
])("~/%s is known to a session and to the hook", async (name) => {
  const { plant, learned, home, env, folders } = machine({
    variables: { GEMINI_CLI_HOME: "~/moved" },
  });
  const file = join(home, name);
  const value = plant(file);
  expect(await learned()).toEqual([value]);
  expect(formatOfFile(file, env, folders, HARNESSES)).toBeDefined();
  expect(
    candidatesBelow(join(home, name.split("/")[0]), Infinity, env, folders, HARNESSES),
  ).toContain(file);
});

test.for([false, true])(
  "links are followed once, and not upwards (watching: %s)",
  async (watches) => {
    const { plant, path, home, root, learned, atHand } = machine({ watches });
    const values = [plant("app/.env"), plant("../outside/deep/.env")];
    plant(join(home, "other-project/.env"));
    const links = {
      shared: "../outside",
      again: "app",
      "app/up": "..",
      loop: "loop",
      later: "../later",
    };
    for (const [link, target] of Object.entries({ ...links, home, root }))
      symlinkSync(target, path(link));
    symlinkSync("../project", path("../outside/back"));
    expect(await learned()).toEqual(values);
    expect(atHand.unread.size).toBe(0);
    const later = plant("../later/.env");
    expect(await learned()).toEqual([later]);
  },
);

test.for([false, true])("folders that are moved or made anew (watching: %s)", async (watches) => {
  const { plant, path, learned, atHand } = machine({ watches });
  const changes = [
    () => undefined,
    () => rmSync(path("a"), { recursive: true }),
    () => renameSync(path("a"), path("../away")),
    () => renameSync(path("."), path("../moved")),
  ];
  for (const change of changes) {
    change();
    mkdirSync(path("a/b/c"), { recursive: true });
    expect(await learned()).toEqual([]);
    expect(atHand.covers(path("a/b/c/.env"))).toBe(false);
    const value = plant("a/b/c/.env");
    expect(await learned()).toEqual([value]);
  }
});

test("folders that are gone make room for others", { timeout: 120_000 }, async () => {
  const { plant, path, project, env, folders, atHand: polling } = machine();
  const watching = new SecretsAtHand(
    { env, project: [project], folders },
    { watches: true },
    HARNESSES,
  );
  mkdirSync(path("build"));
  for (let at = 0; at < 20_000; at++) mkdirSync(path(`build/${at}`));
  const waiting = plant("a/b/c/.env");
  for (const atHand of [polling, watching]) {
    expect(atHand.changed()).toEqual([]);
    expect([...atHand.unread.values()]).toEqual(["only its nearest 20000 folders are searched"]);
  }
  rmSync(path("build"), { recursive: true });
  const added = plant("new/.env");
  await eventsDelivered();
  for (const atHand of [polling, watching]) {
    const values = atHand.changed().map(({ secret }) => secret.reveal());
    expect(values.sort()).toEqual([waiting, added].sort());
    expect(atHand.unread.size).toBe(0);
  }
});
