import { expect, test } from "vitest";
import { commandToSupply } from "../../src/rules/variables.js";

test.each([
  [".env", "`warden set`"],
  [".env.production", "`warden set --env production`"],
  ["secrets.txt", "`warden set --lane app`"],
])("a value that %s lacks is supplied by %s", (dotenv, command) => {
  for (const kind of ["person", "agent"])
    expect(commandToSupply({ kind }, { id: "app", dotenv }, "KEY")).toContain(command);
});
