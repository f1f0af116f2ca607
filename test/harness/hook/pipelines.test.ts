import { expect, test } from "vitest";
import { findingsIn } from "../../../src/harness/hook/judge.js";
import { findFolders } from "../../../src/os/folders.js";
import { warningFor } from "../../../src/rules/hook.js";
import { createSandbox } from "../../support/sandbox.js";

function isWarned(command: string): boolean {
  const { env, project } = createSandbox();
  const findings = findingsIn(
    { kind: "shell", command, cwd: project },
    { env, folders: findFolders(env) },
  );
  return warningFor(findings) !== undefined;
}

test.each([
  "warden run -- envsubst < secret.yaml | kubectl apply -f -",
  "warden access db --exec -- pg_dump | tee log | sudo -u backup gzip > dump.gz",
  "npx warden run -- pg_dump | sed s/a/b/ > dump",
  "warden unwrap --exec -- app | sudo tee /etc/app.conf > /dev/null",
  "(cd api && timeout 9 warden run -- app) | sh -c 'sort | gzip'",
  "warden run -- app | xargs curl",
  "warden run -- app | sh",
])("warns of %s", (command) => expect(isWarned(command)).toBe(true));

test.each([
  "warden run -- npm test | grep -v ok | tail -20",
  "warden run -- npm test | tee log",
  "warden run -- npm test 2>&1 | gzip > log.gz",
  "warden run -- npm test |& tail > log",
  "warden run -- app | grep -q ready > /dev/null && deploy",
  'warden run -- app | while read -r line; do echo "$line"; done',
  "warden run -- sh -c 'pg_dump | gzip > dump.gz'",
  "warden run --no-mask -- pg_dump | gzip",
  "warden list --json | python3 -m json.tool",
  "pg_dump | gzip | warden run -- upload",
])("says nothing of %s", (command) => expect(isWarned(command)).toBe(false));

const text = expect.stringContaining("pipe inside the command");
const context = { hookSpecificOutput: { hookEventName: "PreToolUse", additionalContext: text } };

test.each([
  ["claude", context],
  ["codex", context],
  ["opencode", context],
  ["copilot", { additionalContext: text }],
  ["cursor", {}],
])("the warning decides nothing for %s, so the person is still asked", async (harness, answer) => {
  const event = { tool_name: "Bash", tool_input: { command: "warden run -- pg_dump | gzip" } };
  const { stdout } = await createSandbox().agent(["hook", harness], {
    input: JSON.stringify(event),
  });
  expect(JSON.parse(stdout)).toEqual(answer);
});
