import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { judge } from "../../src/harness/hook/judge.js";
import { ordinaryProject, pem, SECRET, table } from "./ordinary-project.js";

const IN_HOME = {
  ".netrc": `machine example.com login me password ${SECRET}\n`,
  ".git-credentials": `https://me:${SECRET}@github.com\n`,
  ".config/gh/hosts.yml": `github.com:\n    oauth_token: gho_${SECRET}\n`,
  "other/.docker/config.json": JSON.stringify({ auths: { "ghcr.io": { auth: btoa(`me:${SECRET}`) } } }),
  ".kube/config": `users:\n- name: me\n  user:\n    token: ${SECRET}\n`,
  ".zshrc": `alias ll='ls -l'\nexport OPENAI_API_KEY=sk-${SECRET}\n`,
};

const IN_PROJECT = {
  "upper/.ENV": `KEY=${SECRET}\n`,
  "wide.env": Buffer.from(`\ufeffKEY=${SECRET}\r\n`, "utf16le"),
  "moved/notes.txt": `PORT=1\nAPI_KEY=${SECRET}\n`,
  "moved/token": `ghp_${SECRET}\n`,
  "moved/deploy-key": pem("RSA PRIVATE KEY"),
  "commented.env": `PORT=3000\n# the old one was ${SECRET}\n`,
  "multiline.env": `PRIVATE="${pem("PRIVATE KEY")}"\n`,
  "refers.env": `DB_PASS=${SECRET}\nDATABASE_URL=postgres://app:\${DB_PASS}@db/shop\n`,
  "spaces.env": "SMTP_PASSWORD=tqzv mxkr wdpl hbnj\n",
  "tools/.mcp.json": JSON.stringify({ mcpServers: { a: { env: { API_KEY: SECRET } } } }),
  "tools/.envrc":
    "use flake\nexport GOFLAGS=-mod=vendor\nexport PATH=$PWD/bin:$PATH\nexport TOKEN=$(gh auth token)\n",
  "certs/server.key": pem("PRIVATE KEY"),
  "imported.env": `# Note: keep these sorted
# STRIPE_KEY is in warden (lane env)
# AWS_SECRET_ACCESS_KEY is in warden (lane env-production)
DB_HOST=db.example.com
DATABASE_URL=postgres://app:\${DB_PASS}@\${DB_HOST}:\${DB_PORT}/shop
AUTH_TOKEN=$API_TOKEN
`,
  "sealed.env": `DOTENV_PUBLIC_KEY="03${"a1b2c3d4".repeat(8)}"\nA_KEY="encrypted:${SECRET}${SECRET}"\nB_KEY=op://shop/stripe/key\n`,
  "copied.env": "STRIPE_KEY=your_key_here\nSENTRY_DSN=\n",
  "tracked/.env": `PORT=3000\nSTRIPE_KEY=${SECRET}\n`,
};

function project() {
  const box = ordinaryProject({ GITHUB_TOKEN: `ghp_${SECRET}` });
  for (const [file, text] of Object.entries(IN_HOME)) box.write(join(box.home, file), text);
  for (const [file, text] of Object.entries(IN_PROJECT)) box.write(file, text);
  const git = (...args) => box.git("-C", "tracked", ...args);
  git("init", "--quiet");
  git("remote", "add", "origin", `https://me:${SECRET}@github.com/example/shop.git`);
  git("remote", "add", "other", `https://${SECRET}@github.com/example/shop.git`);
  git("add", ".env");
  git("commit", "--quiet", "-m", "Start");
  box.write("tracked/.env", "PORT=3000\n# STRIPE_KEY is in warden (lane env)\n");
  return { ...box, inTracked: git };
}

test("each command of secrets.txt gets its rule, in a denial that holds no value", async () => {
  const { verdict } = project();
  const misses = [];
  for (const { heading, command } of table("secrets.txt")) {
    const denial = await verdict(command, heading === "secret-file" ? { GITHUB_TOKEN: undefined } : {});
    if ((denial?.rule ?? "passes") !== heading) misses.push(`${denial?.rule}: ${command}`);
    expect(denial?.reason ?? "").not.toMatch(new RegExp(`${SECRET}|mxkr`));
  }
  expect(misses).toEqual([]);
});

test("a file is guarded while it holds a secret, wherever it goes", async () => {
  const { verdict, write, path } = ordinaryProject();
  renameSync(path("apps"), path("moved"));
  expect(await verdict("cat moved/api/.env")).toBeDefined();
  write("moved/api/.env", "PORT=4000\n");
  expect(await verdict("cat moved/api/.env")).toBeUndefined();
  for (const file of ["moved/api/.env", ".env.example"]) {
    write(file, `NEW_KEY=sk_live_${SECRET}\n`);
    expect((await verdict(`cat ${file}`)).reason).toContain("NEW_KEY");
  }
});

test.each([".env", "~/.aws/credentials", "~/.npmrc"])(
  "the ways to read the rest of %s work",
  async (file) => {
    const { verdict, run } = ordinaryProject();
    const ways = (await verdict(`cat ${file}`)).reason.match(/(?<=^ {2})(cut|grep) .*(?= {3}\()/gm);
    expect(ways.at(-1)).toContain("grep");
    for (const way of ways) {
      expect(await verdict(way)).toBeUndefined();
      const { stdout } = await run("sh", ["-c", way]);
      expect(stdout).toMatch(/PORT|default|registry/);
      expect(stdout).not.toContain(SECRET);
    }
  },
);

test("a tool's variable says where its file is", async () => {
  const { verdict, write, path } = ordinaryProject();
  write("clusters/dev.yaml", `users:\n- user:\n    token: ${SECRET}\n`);
  for (const command of ["cat clusters/dev.yaml", "grep -r token clusters"])
    expect(await verdict(command, { KUBECONFIG: path("clusters/dev.yaml") })).toBeDefined();
});

test("a pipe, a device or a huge file is not waited for", async () => {
  const { verdict, path, write } = ordinaryProject();
  execFileSync("mkfifo", [path("pipe.env"), path("pipe")]);
  symlinkSync("/dev/zero", path("zero.env"));
  symlinkSync("/dev/null", path("off.env"));
  write("huge.env", "PORT=3000\n");
  execFileSync("dd", ["if=/dev/null", `of=${path("huge.env")}`, "bs=1024", "seek=4000000"], {
    stdio: "ignore",
  });
  for (const file of ["pipe.env", "zero.env", "huge.env"])
    expect((await verdict(`cat ${file}`)).reason).toContain("not checked");
  for (const command of ["cat pipe off.env /dev/zero", "grep -r TODO .", "source pipe.env && npm start"])
    expect(await verdict(command)).toBeUndefined();
});

test("asking git runs none of the repository's programs, and none of the command's own effects", async () => {
  const { verdict, inTracked, write, path } = project();
  write("spy", `#!/bin/sh\ntouch ${path("ran")}\ncat\n`);
  chmodSync(path("spy"), 0o755);
  write("tracked/.gitattributes", "* filter=own diff=own\n");
  for (const key of ["filter.own.clean", "diff.own.textconv", "diff.external", "core.fsmonitor"])
    inTracked("config", key, path("spy"));
  inTracked("config", "filter.own.required", "true");
  rmSync(path("ran"), { force: true });
  expect(await verdict(`git -C tracked diff --output=${path("ran")}`)).toBeDefined();
  expect(existsSync(path("ran"))).toBe(false);
});

test("in a session, what the filter hides by value is left to it", async () => {
  const { env, folders, project: cwd, path } = project();
  const rule = async (command) =>
    (await judge({ kind: "shell", command, cwd }, { env, folders }, [path(".env"), path("spaces.env")]))
      ?.rule;
  for (const command of ["cat .env", "printenv", "source .env; echo $STRIPE_KEY"])
    expect(await rule(command)).toBeUndefined();
  for (const command of [
    "cat .env.production",
    "gh auth token",
    "echo $BAO_TOKEN",
    "ps -E",
    ". ./spaces.env",
  ])
    expect(await rule(command)).toBeDefined();
});

test("setup and check name the files that hold secrets in plain text", async () => {
  const { person } = ordinaryProject();
  const files = ".env, .env.production, infra/terraform.tfstate, apps/api/.env;";
  const [setup, check] = await Promise.all([person(["setup"]), person(["check"])]);
  expect(setup).toMatchObject({ exitCode: 0, stderr: expect.stringContaining(files) });
  expect(check).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(files) });
});
