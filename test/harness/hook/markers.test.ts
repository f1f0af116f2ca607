import { expect, test } from "vitest";
import { toolCallOf, toolUseOf } from "../../../src/harness/hook/event.js";
import { addsMarker } from "../../../src/harness/hook/markers.js";
import { createSandbox } from "../../support/sandbox.js";

const M = "[warden:masked KEY]";
const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

function adds(tool_name, tool_input) {
  const box = createSandbox();
  box.write(".env", "KEY=the-real-value\n");
  box.write("notes.md", `Output shows ${M}.\n`);
  const event = { tool_name, tool_input, cwd: box.project };
  return addsMarker(
    toolCallOf(event, () => "/"),
    toolUseOf(event),
  );
}

test.each([
  ["Write", { file_path: ".env", content: `KEY=${M}\nPORT=1\n` }],
  ["Write", { file_path: "new/.env", content: `KEY=${M}` }],
  ["Write", { file_path: "notes.md", content: `${M} ${M}` }],
  ["Edit", { file_path: ".env", old_string: `KEY=${M}`, new_string: `API_KEY=${M}` }],
  ["Write", { file_path: ".env", content: "KEY=xWARDENxxWARDE\n" }],
  ["MultiEdit", { file_path: ".env", edits: [{ old_string: "a", new_string: M }] }],
  ["NotebookEdit", { notebook_path: "a.ipynb", new_source: M }],
  ["edit", { filePath: ".env", oldString: "a", newString: M }],
  ["replace", { file_path: "notes.md", old_string: "a", new_string: `${M} ${M}` }],
  ["create", JSON.stringify({ path: ".env", file_text: M })],
  ["mcp__files__write_file", { path: ".env", content: M }],
  ["apply_patch", { command: patch("*** Update File: .env", `-KEY=${M}`, `+API_KEY=${M}`) }],
  ["apply_patch", patch("*** Add File: .env.copy", `+KEY=${M}`)],
  ["Bash", { command: `cat > .env <<'EOF'\nKEY=${M}\nEOF` }],
  ["Bash", { command: `echo 'KEY=${M}' | tee .env` }],
  ["Bash", { command: `sed -i 's/^KEY=.*/KEY=${M}/' .env` }],
  ["Bash", { command: `cd "$PWD" && echo "KEY=${M}" > "$PWD/.env"` }],
  ["Bash", { command: `echo "$(sed -i 's/x/${M}/' .env)"` }],
  ["Bash", { command: `python3 -c "open('.env', 'w').write('${M}')"` }],
])("%s %j adds a marker", (tool, input) => {
  expect(adds(tool, input)).toBe(true);
});

test.each([
  ["Write", { file_path: ".env", content: "PORT=1\n" }],
  ["Write", { file_path: "notes.md", content: `Output now shows ${M}.\n` }],
  ["Edit", { file_path: "notes.md", old_string: M, new_string: "nothing" }],
  ["apply_patch", { command: patch("*** Update File: .env", ` KEY=${M}`, "+PORT=1") }],
  ["Bash", { command: `grep -rn '${M}' . 2>/dev/null | head` }],
  ["Grep", { pattern: M, path: "." }],
  ["TodoWrite", { todos: [{ content: `ask about ${M}` }] }],
  ["Task", { prompt: `the key is shown as ${M}` }],
])("%s %j does not", (tool, input) => {
  expect(adds(tool, input)).toBe(false);
});
