import { mkdirSync } from "node:fs";
import { createSandbox } from "../../support/sandbox.js";
import { blocks, read } from "./pages.js";
import { withShell } from "./reader.js";

/** What differs from one run to the next, and how the page shows it. */
const STAND_INS = [
  [/\bw-[\da-f]{10}/g, "w-1f0c9a7b42"],
  [/\br-[\da-f]{10}/g, "r-5d2e8c6a31"],
  [/fp:[\w:-]+/g, "fp:..."],
  [/shop-\d{8}/g, "shop-43546010"],
];

/** Each `console` block of the tutorial, with what its commands print now. */
export async function followTutorial() {
  const page = read("docs/tutorial.md");
  const box = withShell(createSandbox());
  mkdirSync(box.path("shop"));
  box.write("shop/.env", blocks(page, "ini")[0]);
  box.write("shop/app.js", blocks(page, "js")[0]);
  const printed = [];
  let proposal;
  for (const block of blocks(page, "console")) {
    let text = "";
    for (const line of block.match(/^\$ .*/gm)) {
      const { stdout } = await box.shell(
        `cd shop; ${line.slice(2).replace(STAND_INS[0][1], proposal)}`,
      );
      proposal = stdout.match(STAND_INS[0][0])?.[0] ?? proposal;
      text += `${line}\n${stdout.replaceAll(box.project, "/home/you")}`;
    }
    printed.push(
      STAND_INS.reduce((shown, [pattern, standIn]) => shown.replace(pattern, standIn), text),
    );
  }
  return printed;
}
