import { generateKeyPairSync } from "node:crypto";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RequestMasker } from "../../../src/mask/request/request-masker.js";
import { Secret } from "../../../src/model/secret.js";
import { findFolders } from "../../../src/os/folders.js";
import { EditRestorer, mayRestoreFrom } from "../../../src/session/filter/edits.js";
import { letters } from "../../mask/support.js";
import { createSandbox } from "../../support/sandbox.js";

const ONE = letters(24, "one");
const TWO = letters(24, "two");
const M = "[warden:masked KEY]";
const PEM = generateKeyPairSync("ec", { namedCurve: "P-384" })
  .privateKey.export({ type: "pkcs8", format: "pem" })
  .toString();
const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

/** A project whose `app.conf` holds this text, and a filter that knows these values. */
function project(
  text: string | Buffer,
  values: [string, string][] = [
    ["KEY", ONE],
    ["KEY", TWO],
  ],
) {
  const box = createSandbox();
  box.write("app.conf", text);
  const masker = new RequestMasker();
  masker.learn(values.map(([name, value]) => ({ name, secret: new Secret(value) })));
  const env = { ...box.env, WARDEN_HOME: box.path(".warden") };
  const site = { env, folders: findFolders(env), cwd: box.project, project: [box.project] };
  const edits = new EditRestorer(
    box.project,
    (bytes) => masker.hitsIn(bytes),
    (file) => mayRestoreFrom(file, site),
  );
  const call = (name: string, input: object) =>
    JSON.parse(edits.restore(name, JSON.stringify(input)));
  return {
    ...box,
    site,
    edits,
    call,
    seen: (text: string) => masker.maskText(text),
    edit: (old_string, new_string, file_path = "app.conf") =>
      call("Edit", { file_path, old_string, new_string }),
    rewrite: (content, file_path = "app.conf") => call("Write", { file_path, content }).content,
    /** What the hook would be told of a call that still holds a marker. */
    problem: () => edits.check({ name: "Edit", input: `app.conf ${M}` }, box.project)?.problem,
  };
}

describe("a value stays", () => {
  test.each([
    ["Edit", (old_string, new_string) => ({ file_path: "app.conf", old_string, new_string })],
    [
      "MultiEdit",
      (old_string, new_string) => ({ file_path: "app.conf", edits: [{ old_string, new_string }] }),
    ],
    [
      "replace",
      (old_string, new_string) => ({
        file_path: "app.conf",
        old_string,
        new_string,
        instruction: M,
      }),
    ],
    ["edit", (oldString, newString) => ({ filePath: "app.conf", oldString, newString })],
    ["edit", (old_str, new_str) => ({ path: "app.conf", old_str, new_str })],
    ["write_file", (_, content) => ({ file_path: "app.conf", content })],
    [
      "apply_patch",
      (a, b) => ({ patchText: patch("*** Update File: app.conf", "@@", `-${a}`, `+${b}`) }),
    ],
    [
      "exec_command",
      (a, b) => ({
        cmd: `apply_patch <<'EOF'\n${patch("*** Update File: app.conf", `-${a}`, `+${b}`)}\nEOF`,
      }),
    ],
  ])("through %s", (tool, input) => {
    const value = `${ONE}"\\$&é`;
    const { call } = project(`KEY=${value}\n`, [["KEY", value]]);
    expect(call(tool, input(`KEY=${M}`, `export KEY=${M}`))).toEqual(
      input(`KEY=${value}`, `export KEY=${value}`),
    );
  });

  test.each([
    (text) => `text(await tools.apply_patch(${JSON.stringify(text)}))`,
    (text) =>
      `const patch = \`${text}\`;\nconst result = await tools.apply_patch(patch);\ntext(result);`,
    (text) => `await tools.apply_patch('${text.replaceAll("\n", "\\n")}');`,
  ])("in a script that only patches: %#", async (script) => {
    const value = `${ONE}'\`"\\\${x}$`;
    const { edits } = project(`A=1\nKEY=${value}\n`, [["KEY", value]]);
    const lines = (key) => patch("*** Update File: app.conf", `@@ A=1`, ` KEY=${key}`, "+B=2");
    let applied;
    const code = edits.restore("exec", script(lines(M)));
    await new Function("tools", "text", `return (async () => {${code}})()`)(
      { apply_patch: (text) => (applied = text) },
      String,
    );
    expect(applied).toBe(lines(value));
  });

  test("in other quotes, if they mean nothing to it", () => {
    expect(project(`KEY="${ONE}"\n`).rewrite(`KEY=${M}\n`)).toBe(`KEY=${ONE}\n`);
  });

  test("in its own section, when sections change places", () => {
    const sections = (a, b) => [`[prod]\npassword=${a}\n`, `[dev]\npassword=${b}\n`];
    const { rewrite } = project(sections(ONE, TWO).join(""));
    expect(rewrite(sections(M, M).reverse().join(""))).toBe(sections(ONE, TWO).reverse().join(""));
  });

  test.each([
    ["part of a value", `hint=${ONE.slice(0, 14)}\n`],
    ["an encoded value", `data: ${btoa(ONE)}\n`],
    ["a token that only its format gives away", `const token = "ghp_${letters(36, "token")}";\n`],
    ["a marker that the file really holds", `Output shows ${M}.\nKEY=${ONE}\n`],
    ["a number in JSON", '{"pin":48213977}\n'],
    ["a private key", `key: |\n${PEM.replace(/^(?=.)/gm, "  ")}`],
  ])("for %s", (_, text) => {
    const { rewrite, edit, seen } = project(text, [
      ["KEY", ONE],
      ["PIN", "48213977"],
    ]);
    expect(seen(text)).not.toBe(text);
    expect(rewrite(`# new\n${seen(text)}`)).toBe(`# new\n${text}`);
    expect(edit(seen(text), `${seen(text)}# new`)).toMatchObject({
      old_string: text,
      new_string: `${text}# new`,
    });
  });

  test("for a key that was shown with a marker on each line, unless the model lost count", () => {
    const { rewrite, seen } = project(PEM, [["KEY", PEM]]);
    const shown = PEM.replace(/^[^-\n]+$/gm, M);
    expect(rewrite(`${shown}# new\n`)).toBe(`${PEM}# new\n`);
    expect(seen(PEM).split(M)).toHaveLength(2);
    expect(rewrite(shown.replace(`${M}\n`, ""))).toContain(M);
  });

  test("for a key in a patch", () => {
    const { edits, seen } = project(PEM, [["KEY", PEM]]);
    const lines = (key) =>
      patch("*** Update File: app.conf", "@@", key.trimEnd().replace(/^/gm, " "), "+# new");
    expect(edits.restore("apply_patch", lines(seen(PEM)))).toBe(lines(PEM));
  });

  test.each([
    ["CRLF", Buffer.from(`A=1\r\nKEY=${ONE}\r\n`)],
    ["a byte-order mark", Buffer.from(`\ufeffA=1\nKEY=${ONE}\n`)],
    [
      "a megabyte around it",
      Buffer.from(`${"x = 1\n".repeat(90_000)}A=1\nKEY=${ONE}\n${"y = 2\n".repeat(90_000)}`),
    ],
  ])("in a file with %s", (_, bytes) => {
    expect(project(bytes).edit(`A=1\nKEY=${M}`, `KEY=${M}`).new_string).toBe(`KEY=${ONE}`);
  });
});

describe("an edit is left for the hook, with the reason", () => {
  test.each([
    [`KEY=${ONE}\n`, `KEY=${M}`, `KEY=${M}\nCOPY=${M}`, "cannot be copied"],
    [`KEY=${ONE}\nA=1\n`, "A=1", `A=${M}`, "cannot be copied"],
    [`KEY=${ONE}\n`, `  KEY=${M}`, `KEY=${M}`, "not in the file"],
    [`KEY=${ONE}\nKEY=${TWO}\n`, `KEY=${M}`, `K=${M}`, "several places"],
    [`A=${ONE}\nB=${TWO}\n`, `A=${M}\nB=${M}`, `C=${M}\nD=${M}`, "which goes where"],
    ["KEY=postgres\n", `KEY=${M}`, `HOST=${M}`, "only after its own name"],
    ['KEY="Plum#Harbor-7291x"\n', `KEY="${M}"`, `KEY=${M}`, "other quotes"],
  ])("in %j, from %j to %j", (text, old, changed, reason) => {
    const { edit, problem } = project(text, [
      ["KEY", ONE],
      ["KEY", TWO],
      ["KEY", "postgres"],
      ["KEY", "Plum#Harbor-7291x"],
    ]);
    expect(edit(old, changed)).toMatchObject({ old_string: old, new_string: changed });
    expect(problem()).toContain(reason);
  });

  test("once a hook is there to deny it, its old text is restored, so that Claude Code asks the hook", () => {
    const { edit, edits, project: cwd } = project(`KEY=${ONE}\n`);
    edits.check({ name: "Read", input: "{}" }, cwd);
    const input = edit(`KEY=${M}`, `${M} ${M}`);
    expect(input).toMatchObject({ old_string: `KEY=${ONE}`, new_string: `${M} ${M}` });
    expect(edits.check({ name: "Edit", input: JSON.stringify(input) }, cwd)?.isCertain).toBe(true);
  });

  test("outside the project, behind a link that leaves it, and in warden's own folders", () => {
    const { write, rewrite, home, path, site } = project("");
    const files = [join(home, "other.conf"), join(site.folders.config, "other.conf")];
    for (const file of files) write(file, `KEY=${ONE}\n`);
    symlinkSync(files[0], path("link.conf"));
    for (const file of [...files, "link.conf", "../home/other.conf"])
      expect(rewrite(`KEY=${M}`, file)).toBe(`KEY=${M}`);
  });

  test("when its path leads elsewhere by the time that it runs", () => {
    const { rewrite, edits, path, project: cwd } = project(`KEY=${ONE}\n`);
    const use = {
      name: "Write",
      input: JSON.stringify({ file_path: "app.conf", content: rewrite(`KEY=${M}`) }),
    };
    rmSync(path("app.conf"));
    symlinkSync("public.html", path("app.conf"));
    expect(edits.check(use, cwd)).toEqual({
      problem: expect.stringContaining("another file"),
      isCertain: true,
    });
  });
});

const UPDATE = patch("*** Update File: app.conf", `-KEY=${M}`, `+export KEY=${M}`);
test.each([
  ["Bash", JSON.stringify({ command: `echo KEY=${M} > app.conf`, file_path: "app.conf" })],
  ["mcp__files__write_file", JSON.stringify({ path: "app.conf", content: `KEY=${M}` })],
  ["Write", JSON.stringify({ file_path: "copy.conf", content: `KEY=${M}` })],
  ["Write", JSON.stringify({ file_path: "app.conf", content: "", note: M })],
  ["exec_command", JSON.stringify({ cmd: `apply_patch <<'EOF' | tee log\n${UPDATE}\nEOF` })],
  ["exec_command", JSON.stringify({ cmd: `cat <<'EOF'\n${UPDATE}\nEOF` })],
  [
    "exec",
    `const p = ${JSON.stringify(UPDATE)}; await tools.apply_patch(p); await tools.exec_command({ cmd: p })`,
  ],
  [
    "exec",
    `await tools.apply_patch("*** Begin Patch" + send("${UPDATE.slice(15).replaceAll("\n", "\\n")}") + "*** End Patch")`,
  ],
  ["apply_patch", UPDATE.replace("app.conf", "app.conf\n*** Move to: public.html")],
  [
    "apply_patch",
    patch("*** Update File: app.conf", `-KEY=${M}`, "*** Add File: copy.conf", `+KEY=${M}`),
  ],
])("no value goes to %s %s", (tool, input) => {
  expect(project(`KEY=${ONE}\n`).edits.restore(tool, input)).toBe(input);
});

test("however the lines are rearranged, no value gains a copy or changes its line, and the model sees what it wrote", () => {
  const lines = [`A=${ONE}`, `B="${TWO}"`, `url=https://u:${ONE}@host/`, "plain", "", `# ${M}`];
  const { rewrite, seen } = project(lines.join("\n"));
  const property = fc.property(fc.array(fc.constantFrom(...lines), { maxLength: 7 }), (chosen) => {
    const written = seen(chosen.join("\n"));
    const hasCopy = chosen.some(
      (line, at) => seen(line).includes(M) && chosen.indexOf(line) !== at,
    );
    const restored = rewrite(written);
    if (!hasCopy) expect(restored).toBe(chosen.join("\n"));
    expect(seen(restored)).toBe(written);
    expect(restored.split(ONE).length - 1).toBeLessThanOrEqual(2);
    expect(restored.split(TWO).length - 1).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 23, numRuns: 200 });
});
