import { rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { judge } from "../../../src/harness/hook/judge.js";
import { ordinaryProject, pem, SECRET } from "../ordinary-project.js";

const DOTENV = `PORT=3000\nAPI_KEY=${SECRET}\n`;
const COMMIT = "git commit -m Work";

/** A repository with a change to commit, and a dotenv file that nobody has ignored. */
function project() {
  const box = ordinaryProject();
  box.write(".env.local", DOTENV);
  box.write("src/new.ts", "export {};\n");
  const rule = async (command: string) => (await box.verdict(command))?.rule;
  return { ...box, rule };
}

describe("with a new dotenv file", () => {
  test("a commit that would take it is denied", async () => {
    const { rule } = project();
    for (const command of [
      `git add -A && ${COMMIT}`,
      `git add . ; ${COMMIT}`,
      `git add .env.local src && ${COMMIT}`,
      `git add .env* && ${COMMIT}`,
      `git add -f .env && ${COMMIT}`,
      `git stage --all && git -c user.name=Sam commit --amend --no-edit`,
      `cd src && git add -A && ${COMMIT}`,
      `cd src && git -C .. add . && ${COMMIT}`,
      `(git add -A 2>&1 | tail -1) && ${COMMIT} > /dev/null`,
      `sh -c 'git add -A' && ${COMMIT}`,
      `git add $(git ls-files -o) && ${COMMIT}`,
      `for file in src .env.local; do git add "$file"; done; ${COMMIT}`,
      `echo dist >> .gitignore && git add -A && ${COMMIT}`,
      `git add -A && git reset src && ${COMMIT}`,
    ])
      expect(await rule(command), command).toBe("secret-commit");
  });

  test("a commit that leaves it out passes", async () => {
    const { rule } = project();
    for (const command of [
      "git add -A",
      COMMIT,
      "git commit -am Work",
      `git add src && ${COMMIT}`,
      `git add * && ${COMMIT}`,
      `git add -u && ${COMMIT}`,
      `git add -n . && ${COMMIT}`,
      `git add . ':!.env.local' && ${COMMIT}`,
      `cd src && git add . && ${COMMIT}`,
      `for file in src README.md; do git add "$file"; done; ${COMMIT}`,
      `git add -A && git reset HEAD .env.local && ${COMMIT}`,
      `git add -A && ${COMMIT} src`,
      `git add -A && git commit --dry-run`,
      `echo .env.local >> .gitignore && git add -A && ${COMMIT}`,
      `printf 'dist\\n.env*\\n' | tee -a .gitignore && git add -A && ${COMMIT}`,
    ])
      expect(await rule(command), command).toBeUndefined();
  });

  test("once it is staged, only a commit that unstages it or names other files passes", async () => {
    const { rule, git } = project();
    git("add", "-A");
    for (const command of [COMMIT, `${COMMIT} -i src`, `echo .env.local >> .gitignore; ${COMMIT}`])
      expect(await rule(command), command).toBe("secret-commit");
    for (const first of [
      "git rm --cached .env.local",
      "git restore --staged .env.local",
      "git reset",
    ])
      expect(await rule(`${first} && ${COMMIT}`), first).toBeUndefined();
    expect(await rule(`${COMMIT} -- src`)).toBeUndefined();
  });

  test("after an intent to add, a commit of all changes takes it", async () => {
    const { rule, git } = project();
    git("add", "--intent-to-add", ".env.local");
    for (const command of [
      "git commit -am Work",
      `git add -u && ${COMMIT}`,
      `${COMMIT} .env.local`,
    ])
      expect(await rule(command), command).toBe("secret-commit");
    expect(await rule(`git add src && ${COMMIT}`)).toBeUndefined();
  });

  test.each([
    ["cleaned", (box) => box.write(".env.local", "PORT=3000\n")],
    ["deleted", (box) => rmSync(box.path(".env.local"))],
  ])("the staged text counts, though the file was %s since", async (_, change) => {
    const box = project();
    box.git("add", "-A");
    change(box);
    expect(await box.rule(COMMIT)).toBe("secret-commit");
    expect(await box.rule(`git add -A && ${COMMIT}`)).toBeUndefined();
  });

  test("the denial names the file and no value, and its steps work", async () => {
    const { verdict, git, run, path } = project();
    git("add", "-A");
    const { reason } = await verdict(COMMIT);
    expect(reason).toContain(`${path(".env.local")}, which holds a secret: API_KEY`);
    expect(reason).toContain(`warden import --remove ${path(".env.local")}`);
    expect(reason).not.toContain(SECRET);
    const steps = reason.match(/(?<=^ {2})(git|printf) .*(?= {3}\()/gm);
    const command = [...steps, "git add -A", COMMIT].join(" && ");
    expect(await verdict(command)).toBeUndefined();
    await run("sh", ["-c", command]);
    expect(git("show", "--name-only", "--format=").toString()).toBe(".gitignore\nsrc/new.ts\n");
  });

  test("a session's filter does not excuse the commit", async () => {
    const { env, folders, project: cwd, path } = project();
    const call = { kind: "shell", command: `git add -A && ${COMMIT}`, cwd };
    expect((await judge(call, { env, folders }, undefined, [path(".env.local")])).rule).toBe(
      "secret-commit",
    );
  });
});

test("a first commit is checked, even before the repository is made", async () => {
  const { verdict, write, git, home } = ordinaryProject();
  write(`${home}/fresh/.env`, DOTENV);
  const start = "cd ~/fresh && git init && git add . && git commit -m Start";
  expect((await verdict(start)).rule).toBe("secret-commit");
  expect(
    await verdict(start.replace("git init", "git init && echo .env > .gitignore")),
  ).toBeUndefined();
  git("-C", `${home}/fresh`, "init", "--quiet");
  git("-C", `${home}/fresh`, "add", ".");
  expect((await verdict("git -C ~/fresh commit -m Start")).rule).toBe("secret-commit");
  expect(await verdict(`git -C ~/fresh add -A && ${COMMIT}`)).toBeUndefined();
});

test.each([
  ["certs/server.key", pem("PRIVATE KEY")],
  ["deploy key", pem("OPENSSH PRIVATE KEY")],
  ["ops/.aws/credentials", `[default]\naws_secret_access_key = ${SECRET}\n`],
  ["apps/api/.env.example", `STRIPE_KEY=sk_live_${SECRET}\n`],
])("a commit that adds %s with a secret is denied", async (file, text) => {
  const { verdict, write } = ordinaryProject();
  write(file, text);
  expect((await verdict(`git add -A && ${COMMIT}`)).reason).toContain(file);
});

test("ignored files, templates, settings and links pass", async () => {
  const { verdict, write, path } = ordinaryProject();
  write("apps/api/.env.example", "STRIPE_KEY=your_key_here\n");
  write(".env.development", "PORT=3000\nLOG_LEVEL=debug\n");
  symlinkSync(".env", path(".env.local"));
  expect(await verdict(`git add -A && ${COMMIT}`)).toBeUndefined();
});

test("a file that is already committed may be changed, moved and merged", async () => {
  const { rule, git, write } = project();
  git("checkout", "--quiet", "-b", "other");
  git("add", "-A");
  git("commit", "--quiet", "-m", "Add");
  write(".env.local", `${DOTENV}DEBUG=1\n`);
  expect(await rule(`git add -A && ${COMMIT}`)).toBeUndefined();
  git("checkout", "--quiet", ".");
  git("mv", ".env.local", ".env.staging");
  expect(await rule(COMMIT)).toBeUndefined();
  git("checkout", "--quiet", "--force", "-");
  git("merge", "--quiet", "--no-ff", "--no-commit", "other");
  expect(await rule(COMMIT)).toBeUndefined();
});
