import { cpSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { worktreesOf } from "../../../src/os/worktrees.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { filteredSession, startSession } from "../../session/support.js";

const INSIDE = ".claude/worktrees/fix";
const OUTSIDE = "../fix";
const SAVE = `warden run -- sh -c 'printf %s "$API_KEY" > got'`;

/** A repository with a lane for its top and one for `web`. */
async function repository({ commitsCatalog = true } = {}) {
  const box = createSandbox();
  const git = async (...args: string[]) => {
    const result = await box.run("git", [
      "-c",
      "user.name=T",
      "-c",
      "user.email=t@example.com",
      ...args,
    ]);
    expect(result.exitCode, result.stderr).toBe(0);
  };
  const values = { top: madeUp(), web: madeUp() };
  await git("init");
  box.write("web/index.js", "");
  box.write(".env", `API_KEY=${values.top}\n`);
  box.write("web/.env", `API_KEY=${values.web}\n`);
  await box.person(["import", "--remove"]);
  await git("add", "web/index.js", ...(commitsCatalog ? ["catalog.yaml"] : []));
  await git("commit", "-m", "Start");
  const addWorktree = (folder: string) => git("worktree", "add", "--detach", folder);
  const edit = (folder: string, from: string, to: string) => {
    const file = `${folder}/catalog.yaml`;
    expect(box.read(file)).toContain(from);
    box.write(file, box.read(file).replace(from, to));
  };
  const from = (folder: string) => ({
    ...box,
    person: (args, options) => box.person(args, { ...options, cwd: box.path(folder) }),
  });
  return { ...box, git, values, addWorktree, edit, from };
}

async function succeed(pending) {
  const { exitCode, stdout, stderr } = await pending;
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

describe.each([
  [INSIDE, true],
  [INSIDE, false],
  [OUTSIDE, true],
  [OUTSIDE, false],
])("a worktree at %s (catalog committed: %s)", (worktree, commitsCatalog) => {
  test("is served in a session, and takes new variables and lanes", async () => {
    const box = await repository({ commitsCatalog });
    const { inside, seen } = await filteredSession(box);
    await seen("hello");
    await box.addWorktree(worktree);
    const before = box.read("catalog.yaml");
    const there = (script: string) => succeed(inside(`cd ${worktree}/web && ${script}`));
    await there(SAVE);
    expect(box.read(`${worktree}/web/got`)).toBe(box.values.web);

    const imported = madeUp();
    box.write(`${worktree}/jobs/.env`, `JOB_TOKEN=${imported}\n`);
    expect(await seen(imported)).toBe("[warden:masked JOB_TOKEN]");
    await there("cd .. && warden import --remove");
    await there(`cd ../jobs && warden run -- sh -c 'printf %s "$JOB_TOKEN" > got'`);
    expect(box.read(`${worktree}/jobs/got`)).toBe(imported);
    const set = await inside(
      `cd ${worktree}/web && warden set COOKIE_SECRET --generate --message 'signs the cookies'`,
    );
    await succeed(box.from(worktree).person(["review", "approve", /w-\w+/.exec(set.stderr)[0]]));
    await there("warden run -- printenv COOKIE_SECRET");
    await there(
      "warden catalog add --id mail --title 'Sends the newsletter' --owner me --path mail --env SMTP=key",
    );
    expect(await there("warden check 2>&1; true")).toContain("no edit of the catalog waits");

    const edited = box.read(commitsCatalog ? `${worktree}/catalog.yaml` : "catalog.yaml");
    expect(edited).toMatch(/dotenv: "?jobs\/\.env/);
    expect(edited).toContain("COOKIE_SECRET");
    if (commitsCatalog) expect(box.read("catalog.yaml")).toBe(before);
    else expect(existsSync(box.path(`${worktree}/catalog.yaml`))).toBe(false);
  });

  test("gives a person's command the values for its folder", async () => {
    const box = await repository({ commitsCatalog });
    await box.addWorktree(worktree);
    box.install();
    await succeed(box.run("sh", ["-c", `cd ${worktree}/web && ${SAVE}`]));
    expect(box.read(`${worktree}/web/got`)).toBe(box.values.web);
  });

  test("can be where the session starts", async () => {
    const box = await repository({ commitsCatalog });
    await box.addWorktree(worktree);
    await box.addWorktree("../second");
    const { inside } = await startSession(box.from(worktree));
    for (const folder of [worktree, ".", "../second"]) {
      await succeed(inside(`cd ${box.path(folder)}/web && ${SAVE}`));
      expect(box.read(`${folder}/web/got`)).toBe(box.values.web);
    }
  });
});

describe("a worktree's catalog", () => {
  const LIMITED = "  - id: env\n    commands: [sh]\n";
  const USUAL = "  - id: env\n";
  const ADDED = "  - { id: extra, path: extra, env: { EXTRA: key } }\n";

  test("narrows only there, and only while it says so", async () => {
    const box = await repository();
    await box.addWorktree(OUTSIDE);
    const { inside } = await startSession(box);
    box.edit(OUTSIDE, USUAL, LIMITED);
    expect((await inside(`cd ${OUTSIDE} && warden run -- true`)).exitCode).toBe(EXIT.refused);
    await succeed(inside("warden run -- true"));
    box.edit(OUTSIDE, LIMITED, USUAL);
    await succeed(inside(`cd ${OUTSIDE} && warden run -- true`));
  });

  test("widens only once a person approves it there, and never past a later narrowing", async () => {
    const box = await repository();
    await box.addWorktree(OUTSIDE);
    const { inside } = await startSession(box);
    box.edit(OUTSIDE, USUAL, ADDED + USUAL);
    await succeed(
      box
        .from(OUTSIDE)
        .person(["put", "extra", "--raw", "--message", "for a test"], { input: madeUp() }),
    );
    const useExtra = () => inside(`cd ${OUTSIDE} && warden run extra -- true`);
    expect(await useExtra()).toMatchObject({
      exitCode: EXIT.refused,
      stderr: expect.stringContaining(box.path(`${OUTSIDE}/catalog.yaml`)),
    });
    expect((await box.from(OUTSIDE).person(["session"])).exitCode).toBe(EXIT.queued);
    await succeed(box.from(OUTSIDE).person(["session", "--yes"]));
    await succeed(useExtra());
    await succeed(box.person(["set", "OTHER_KEY"], { input: madeUp() }));
    await succeed(useExtra());
    box.edit(".", USUAL, LIMITED);
    expect((await inside(`cd ${OUTSIDE} && warden run -- true`)).exitCode).toBe(EXIT.refused);
  });

  test("is refused in a copy, at another place, and behind a link", async () => {
    const box = await repository();
    await box.addWorktree(OUTSIDE);
    const { inside } = await startSession(box);
    cpSync(box.path(OUTSIDE), box.path("../copy"), { recursive: true });
    box.write(`${OUTSIDE}/web/catalog.yaml`, box.read("catalog.yaml"));
    rmSync(box.path(`${OUTSIDE}/catalog.yaml`));
    symlinkSync(box.path("../copy/catalog.yaml"), box.path(`${OUTSIDE}/catalog.yaml`));
    for (const folder of ["../copy", `${OUTSIDE}/web`, OUTSIDE]) {
      const { exitCode, stderr } = await inside(`cd ${folder} && warden list`);
      expect(exitCode, folder).toBe(EXIT.refused);
      expect(stderr).toContain("this session serves only");
    }
  });

  test("may be named with --catalog, and the folder still decides the lane", async () => {
    const box = await repository();
    await box.addWorktree(OUTSIDE);
    const { inside } = await startSession(box, { flags: ["--catalog", "catalog.yaml"] });
    await succeed(inside(`cd ${OUTSIDE}/web && ${SAVE}`));
    expect(box.read(`${OUTSIDE}/web/got`)).toBe(box.values.web);
  });
});

test("worktreesOf lists the checkouts that the repository records", async () => {
  const box = await repository();
  for (const folder of [OUTSIDE, "../gone"]) await box.addWorktree(folder);
  rmSync(box.path("../gone"), { recursive: true });
  cpSync(box.path(OUTSIDE), box.path("../copy"), { recursive: true });
  symlinkSync(box.path(OUTSIDE), box.path("../link"));
  for (const folder of ["web", `${OUTSIDE}/web`, "../link"])
    expect(worktreesOf(box.path(folder))).toEqual([box.project, box.path(OUTSIDE)]);
  expect(worktreesOf(box.path("../copy"))).toEqual([box.path("../copy")]);
  expect(worktreesOf(box.home)).toEqual([]);
});
