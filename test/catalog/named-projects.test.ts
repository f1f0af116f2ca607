import { expect, test } from "vitest";
import { projectsNamedIn } from "../../src/catalog/named-projects.js";
import { createSandbox } from "../support/sandbox.js";

test.each([
  [{ command: "cd ../home/shop; node boom.js" }, ["shop"]],
  [{ command: "cat ~/shop/logs/*.log|head" }, ["shop"]],
  [{ command: `sh -c 'tail "$HOME/my app/log"' --config=../home/shop/logs` }, ["my app", "shop"]],
  [{ content: "x ".repeat(9000), file_path: "HOME/my app/log" }, ["my app"]],
  [{ command: "ls ~/notes /usr/bin ~/shop/absent" }, []],
])("call %# reaches into its projects", (input, names) => {
  const { home, project, write } = createSandbox();
  for (const file of [
    ".env",
    "notes/a",
    "shop/.env",
    "shop/logs/a.log",
    "my app/catalog.yaml",
    "my app/log",
  ])
    write(`${home}/${file}`, "");
  const found = projectsNamedIn(JSON.stringify(input).replace('"HOME', `"${home}`), project, home);
  expect(found.sort()).toEqual(names.map((name) => `${home}/${name}`));
});
