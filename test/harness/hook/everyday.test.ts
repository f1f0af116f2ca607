import { expect, test } from "vitest";
import { ordinaryProject, SECRET, table } from "../ordinary-project.js";

test("at most 1% of everyday commands are denied", async () => {
  const { verdict } = ordinaryProject();
  const rows = table("everyday.txt");
  const denied = [];
  for (const { heading, command } of rows)
    if (
      await verdict(command, heading.includes("a token") ? { GITHUB_TOKEN: `ghp_${SECRET}` } : {})
    )
      denied.push(command);
  expect(rows.length).toBeGreaterThanOrEqual(300);
  expect(denied.length, denied.join("\n")).toBeLessThanOrEqual(rows.length / 100);
});
