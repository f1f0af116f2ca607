// The linter's rules on layers, each against code that breaks it.
import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { createSandbox } from "../support/sandbox.js";

const RULES = [".dependency-cruiser.js", "scripts/core-list.js", "docs/architecture.md"];
const type = (name, from) =>
  `import type { X as ${name} } from "${from}";\nexport type X = ${name};\n`;
const value = (from) => `import * as all from "${from}";\nexport const x = all;\n`;
const LEAF = "export type X = 1;\nexport const x = 1;\n";

const BREACHES = [
  ["imports-point-down", { "rules/a.ts": type("B", "../broker/b.js"), "broker/b.ts": LEAF }],
  ["every-file-has-a-layer", { "cli/a.ts": value("../support/b.js"), "support/b.ts": LEAF }],
  ["no-circle-of-files", { "os/a.ts": type("B", "./b.js"), "os/b.ts": type("A", "./a.js") }],
  [
    "no-circle-of-folders",
    {
      "stores/a.ts": value("../catalog/b.js"),
      "catalog/b.ts": LEAF,
      "catalog/c.ts": type("D", "../stores/d.js"),
      "stores/d.ts": LEAF,
    },
  ],
  ["commands-go-through-the-broker", { "cli/b.ts": value("../stores/b.js"), "stores/b.ts": LEAF }],
  [
    "broker-knows-no-store",
    { "broker/a.ts": value("../stores/local/b.js"), "stores/local/b.ts": LEAF },
  ],
  [
    "only-rules-ask-who-calls",
    { "broker/c.ts": value("../rules/abilities.js"), "rules/abilities.ts": LEAF },
  ],
  [
    "plain-text-stays-in-the-core",
    { "broker/d.ts": value("../mask/forms/forms.js"), "mask/forms/forms.ts": LEAF },
  ],
  ["rules-do-no-io", { "rules/b.ts": value("node:fs") }],
];

test("the linter reports each breach", async () => {
  const box = createSandbox();
  box.write("package.json", '{"type":"module"}');
  for (const file of RULES) cpSync(file, box.path(file));
  const files = BREACHES.flatMap(([, each]) => Object.entries(each));
  expect(new Map(files).size).toBe(files.length);
  for (const [name, code] of files) box.write(`src/${name}`, code);
  const { exitCode, stdout } = await box.run(resolve("node_modules/.bin/depcruise"), ["src"]);
  expect(BREACHES.filter(([rule]) => !stdout.includes(`error ${rule}`))).toEqual([]);
  expect(exitCode).not.toBe(0);
});
