// `npm run bench` runs every suite; `npm run bench -- masking hook` runs those.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { Workbench } from "./workbench.js";

const all = readdirSync(new URL("suites", import.meta.url)).map((file) =>
  file.replace(/\.ts$/, ""),
);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : all;

console.log(
  `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model ?? "an unknown processor"}`,
);
const workbench = new Workbench();
try {
  for (const name of wanted) {
    const suite = (await import(`./suites/${name}.ts`)) as { run(workbench: Workbench): unknown };
    console.log(`\n## ${name}`);
    await suite.run(workbench);
  }
} finally {
  workbench.remove();
}
