import { expect, test } from "vitest";
import { isHarmless } from "../../src/mask/classifier.js";
import { createSandbox, madeUp } from "../support/sandbox.js";

test.each([
  ["REDIS_URL=redis://localhost:6379/0", true],
  ["API_URL=https://api.example.com/v1", true],
  ["DB_HOST=db.internal", true],
  ["APP_NAME=My Shop", true],
  ["DB_USER=postgres", true],
  ["REDIS_URL=redis://:pw@localhost:6379", false],
  ["HOOK_URL=https://example.com/hooks/abcdef", false],
  ["HOOK_URL=https://eo1x7q2lm9vt4.example.com", false],
  ["API_URL=https://example.com/?key=a", false],
  ["DB_USER=v7q2lm9vt4", false],
  ["DB_PASSWORD=postgres", false],
])("%s is a plain setting: %s", (line, expected) => {
  expect(isHarmless(...line.split(/=(.*)/s))).toBe(expected);
});

test("import says when the file is in git's history, and a lane is found by its variable", async () => {
  const box = createSandbox({ lanes: [] });
  box.write(".env", `STRIPE_KEY=${madeUp()}\n`);
  await box.run("sh", [
    "-c",
    "git init -q && git add .env && git -c user.name=t -c user.email=t@example.com commit -qm env",
  ]);
  expect((await box.person(["import", ".env", "--remove"])).stderr).toContain("git's history");
  expect((await box.agent(["access", "STRIPE_KEY"])).stderr).toContain("did you mean env?");
});
