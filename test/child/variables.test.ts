import { expect, test } from "vitest";
import { withValues } from "../../src/child/variables.js";
import { Secret } from "../../src/model/secret.js";

test("a delivered store token is not hidden behind an empty BAO_TOKEN", () => {
  const values = [{ name: "VAULT_TOKEN", secret: new Secret("made-up") }];
  expect(withValues({ BAO_TOKEN: "" }, values)).toEqual({ VAULT_TOKEN: "made-up" });
  expect(withValues({ BAO_TOKEN: "" }, [])).toEqual({ BAO_TOKEN: "" });
});
