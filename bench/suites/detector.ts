// The detector on text that nobody has explained: beside gitleaks, and on input that is built to be slow.
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";
import { RequestMasker } from "../../src/mask/request/request-masker.js";
import { onPath } from "../../test/support/tools.js";
import { compare, target } from "../measure.js";
import type { Workbench } from "../workbench.js";

const PACKAGES = ["eslint", "vite", "vitest", "zod", "prettier", "@types/node", "rolldown", "yaml"];
const SEARCH_FOLDER = `const { findSecrets } = require(process.argv[1]), fs = require("fs");
  for (const entry of fs.readdirSync(process.argv[2], { recursive: true, withFileTypes: true }))
    if (entry.isFile()) findSecrets(fs.readFileSync(entry.parentPath + "/" + entry.name, "latin1"));`;

/** Each is repeated: what opens a name, a value, a token, a login or a key, and never ends it. */
const SLOW_UNITS = [
  ...[
    "password=",
    'password: "',
    "token ",
    "key_",
    "Cookie: a=",
    "secret: |\n",
    "mysql -u ",
    "--password ",
  ],
  ...[
    "ghp_",
    "sk-",
    "eyJ",
    "eyJhbGciOi.",
    "a_",
    "aB3_",
    "AKIA-",
    "s.",
    "a://",
    "a://b:c@",
    "a:b@tcp(",
  ],
  ...[
    "-----BEGIN PRIVATE KEY-----",
    "PuTTY-User-Key-File-3",
    "kind: Secret\na: ",
    "\\n",
    "aB3",
    " ",
  ],
];

export async function run(workbench: Workbench): Promise<void> {
  await besideGitleaks(workbench);
  const rows = SLOW_UNITS.map((unit) => {
    const [small = NaN, large = NaN] = [0.2, 2].map((megabytes) =>
      Math.min(msToMask(unit, megabytes), msToMask(unit, megabytes)),
    );
    return { unit, perMegabyte: large / 2, growth: large / Math.max(small, 10) };
  });
  const [slowest] = rows.toSorted((a, b) => b.perMegabyte - a.perMegabyte);
  console.log(
    `\nSlowest input: ${JSON.stringify(slowest?.unit)}, ${slowest?.perMegabyte.toFixed(0) ?? ""} ms a MB`,
  );
  target("ten times such input over once", Math.max(...rows.map(({ growth }) => growth)), {
    atMost: 15,
  });
}

async function besideGitleaks({ folder, env }: Workbench): Promise<void> {
  const files = join(folder, "files");
  const bundle = join(folder, "detector.cjs");
  // gitleaks leaves out what lies in node_modules.
  const filter = (path: string): boolean =>
    !/.\/node_modules\b/.test(path) &&
    (statSync(path).isDirectory() || /\.(?:[cm]?[jt]s|md|json)$/.test(path));
  for (const name of PACKAGES)
    cpSync(join("node_modules", name), join(files, name), { recursive: true, filter });
  const sizes = readdirSync(files, { recursive: true, encoding: "utf8" }).map(
    (file) => statSync(join(files, file)).size,
  );
  const megabytes = sizes.reduce((sum, size) => sum + size, 0) / 2 ** 20;
  await build({
    input: "src/detect/find.ts",
    platform: "node",
    output: { file: bundle, format: "cjs" },
  });
  const gitleaks = onPath("gitleaks");
  const jobs = [
    { name: "warden's detector", command: ["node", "-e", SEARCH_FOLDER, bundle, files], env },
  ];
  if (gitleaks)
    jobs.push({ name: "gitleaks", command: [gitleaks, "dir", "--exit-code", "0", files], env });
  const [own = NaN, peer = NaN] = compare(`${megabytes.toFixed(0)} MB of packages`, jobs, 3);
  if (gitleaks) target("gitleaks over the detector", peer / own, { atLeast: 10 });
  else console.log("SKIPPED: gitleaks, which is not on the PATH");
}

function msToMask(unit: string, megabytes: number): number {
  const content =
    unit.repeat((megabytes * 2 ** 20) / unit.length) + randomBytes(12).toString("base64url");
  const body = Buffer.from(JSON.stringify({ messages: [{ role: "user", content }] }));
  const start = performance.now();
  new RequestMasker().mask(body);
  return performance.now() - start;
}
