import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { madeUp } from "../../support/sandbox.js";
import { describeEachStore } from "../../support/server.js";

describeEachStore("a public field", (sandboxFor) => {
  test.each(["person", "agent"])(
    "is masked and found once %s has put a password in it",
    async (writer) => {
      const lane = {
        id: "env",
        path: "env",
        env: { REDIS_URL: "url", PORT: "port" },
        public: ["url", "port"],
      };
      const box = await sandboxFor({ lanes: [lane], writes: "open" });
      await box.put("env", "redis://localhost:6379", "--field", "url");
      await box.put("env", "3000", "--field", "port");
      const printed = async () =>
        (await box.agent(["access", "env", "--exec", "--", "printenv", "REDIS_URL", "PORT"]))
          .stdout;
      expect(await printed()).toBe("redis://localhost:6379\n3000\n");

      const password = madeUp();
      const put = await box[writer](
        ["put", "env", "--field", "url", "--message", "now with a login"],
        {
          input: `redis://:${password}@localhost:6379`,
        },
      );
      expect(put.stderr).toContain(
        "masked and no longer public, as a credential may be in it: url",
      );
      expect(await printed()).toBe("redis://:[warden:masked REDIS_URL]@localhost:6379\n3000\n");
      expect((await box.agent(["show", "env"])).stdout).not.toContain("url (public)");
      box.write("app.log", `connecting to redis://localhost:6379\nAUTH ${password}\n`);
      const hits = JSON.parse((await box.person(["scan", "app.log", "--json"])).stdout);
      expect(hits).toEqual([expect.objectContaining({ field: "url", line: 2 })]);
    },
  );

  test("keeps its lane tainted while it holds an exposed password", async () => {
    const lanes = [
      { id: "env", path: "env", env: { REDIS_URL: "url", KEY: "key" }, public: ["url"] },
    ];
    const box = await sandboxFor({ lanes });
    await box.put("env", madeUp(), "--field", "key");
    await box.put("env", `redis://:${madeUp()}@localhost`, "--field", "url");
    expect(box.read("catalog.yaml")).not.toContain("public");
    box.setCatalog({ lanes });
    await box.person(["taint", "env", "--mark"]);
    await box.put("env", madeUp(), "--field", "key");
    expect(await box.person(["taint"])).toMatchObject({
      exitCode: EXIT.finding,
      stdout: expect.stringContaining("to replace: url"),
    });
  });
});
