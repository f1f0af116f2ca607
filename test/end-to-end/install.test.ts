import { readdirSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createSandbox, madeUp } from "../support/sandbox.js";

test(
  "the packed tarball, installed elsewhere, delivers, renders policies and sets up a harness",
  { timeout: 180_000 },
  async () => {
    const box = createSandbox({ lanes: [{ id: "api", path: "api", env: { KEY: "key" } }] });
    // Other tests are running the build, so packing must not make it again.
    const pack = await execa("npm", [
      "pack",
      "--json",
      "--ignore-scripts",
      "--pack-destination",
      box.temp,
    ]);
    const [{ filename, files }] = JSON.parse(pack.stdout);
    const paths = files.map(({ path }) => path);
    expect(paths).toEqual(expect.arrayContaining(["LICENSE", "dist/NOTICES.txt"]));
    expect(
      paths.filter(
        (path) => !/^((bin|dist|docs|policies)\/|[^/]+\.(md|json)$|LICENSE$)/.test(path),
      ),
    ).toEqual([]);

    const prefix = `${box.root}/prefix`;
    await execa("npm", [
      "install",
      "--global",
      "--prefix",
      prefix,
      "--omit=optional",
      "--no-audit",
      `${box.temp}/${filename}`,
    ]);
    box.install("warden", `${prefix}/bin/warden`);
    const warden = (args, options) => box.run("warden", args, options);

    expect(
      (await warden(["put", "api", "--message", "from the tarball"], { input: madeUp() })).exitCode,
    ).toBe(0);
    const delivery = await warden(["access", "api", "--exec", "--", "printenv", "KEY"], {
      env: { WARDEN_AGENT_ID: "x" },
    });
    expect(delivery.stdout).toBe("[warden:masked KEY]\n");
    expect((await warden(["policy", "render"])).stdout).toContain('path "secret/data/api"');
    expect((await warden(["setup", "--harness", "codex"])).exitCode).toBe(0);
    expect(readdirSync(box.project)).toContain("AGENTS.md");
  },
);
