import { expect, test } from "vitest";
import { createSandbox, madeUp } from "../../support/sandbox.js";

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
