import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recordSecretFile } from "../../../src/audit/record-secret-file.js";
import { toolCallOf } from "../../../src/harness/hook/event.js";
import { judge } from "../../../src/harness/hook/judge.js";
import { ordinaryProject, pem, SECRET, table } from "../ordinary-project.js";

const IN_HOME = {
  ".netrc": `machine example.com login me password ${SECRET}\n`,
  ".git-credentials": `https://me:${SECRET}@github.com\n`,
  ".config/gh/hosts.yml": `github.com:\n    oauth_token: gho_${SECRET}\n`,
  "other/.docker/config.json": JSON.stringify({
    auths: { "ghcr.io": { auth: btoa(`me:${SECRET}`) } },
  }),
  ".kube/config": `users:\n- name: me\n  user:\n    token: ${SECRET}\n`,
  ".bash_history": `ls\nexport HF_TOKEN=hf_${SECRET}\n`,
  ".config/pip/pip.conf": `[global]\nindex-url = https://me:${SECRET}@pypi.example.com/simple\n`,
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
  "deploy/release.env": `BUILD_COMMIT=${"9fceb02d0a".repeat(4)}\nSIGNING_SECRET=dev-only-secret\n`,
  "hex.env": `WEBHOOK_SECRET_SHA=${"9fceb02d0a".repeat(4)}\n`,
  "port-last.env": `API_KEY=${SECRET}\nPORT=1\n`,
  "old-mac.env": `PORT=1\rAPI_KEY=${SECRET}\r`,
  "compose.override.yml": `services:\n  bot:\n    environment:\n      SLACK: xoxb-123456-${SECRET}\n`,
  "k8s/db.yaml": `kind: Secret\ndata:\n  smtp: ${btoa("tqzv mxkr")}\n---\nkind: ConfigMap\ndata:\n  mode: fast\n`,
  "k8s/chart.yaml": "kind: Secret\ndata:\n  password: {{ .Values.password | b64enc }}\n",
  "worker/local_settings.py": `PORT = 80\nPAYMENTS = "sk_live_${SECRET}"\nDB_PASSWORD = "${SECRET}"\n`,
  "worker/tests/pay.py": `KEY = "sk_live_${SECRET}"\n`,
  "worker/setup.md": `Use a key such as sk_live_${SECRET}.\n`,
  "worker/sample-key.py": 'KEY = "sk_test_xxxxxxxxxxxxxxxxxxxxxxxx"\n',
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
    const denial = await verdict(
      command,
      heading === "secret-file" ? { GITHUB_TOKEN: undefined } : {},
    );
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

test.each([".env", "~/.aws/credentials", "~/.npmrc", "worker/local_settings.py"])(
  "the ways to read the rest of %s work",
  async (file) => {
    const { verdict, run, write } = ordinaryProject();
    write("worker/local_settings.py", IN_PROJECT["worker/local_settings.py"]);
    const ways = (await verdict(`cat ${file}`)).reason.match(/(?<=^ {2})(cut|sed) .*(?= {3}\()/gm);
    expect(ways.at(-1)).toContain("sed");
    for (const way of ways) {
      expect(await verdict(way)).toBeUndefined();
      const { stdout } = await run("sh", ["-c", way]);
      expect(stdout).toMatch(/PORT|default|registry/);
      expect(stdout).not.toContain(SECRET);
    }
  },
);

test("the ways around a secret in git's history work", async () => {
  const { verdict, run, inTracked, write } = project();
  write("tracked/README.md", "Hello\n");
  inTracked("add", "-A");
  inTracked("commit", "--quiet", "-m", "Greet");
  const command = "cd tracked && git log -p --stat";
  const ways = (await verdict(command)).reason.match(/(?<=^ {2}).*(?= {3}\()/gm);
  expect(ways).toHaveLength(2);
  for (const way of ways.map((each) =>
    each.replace(/^THIS COMMAND|^(?=git)/, (is) => (is ? command : "cd tracked && ")),
  )) {
    expect(await verdict(way)).toBeUndefined();
    const { stdout } = await run("sh", ["-c", way]);
    expect(stdout).toContain("README.md");
    expect(stdout).not.toContain(SECRET);
  }
});

test("a denial says which comment to delete, since import leaves it", async () => {
  expect((await project().verdict("cat commented.env")).reason).toContain("delete line 2 of");
});

test("what --out wrote is guarded after a move, and in a copy that has grown", async () => {
  const { verdict, write, path, folders } = ordinaryProject();
  await recordSecretFile(folders, path("out/first"), "api", "plain words");
  write("out/moved", "plain words");
  expect((await verdict("grep -r . out")).lane).toBe("api");
  write("grown", "plain words\nand more\n");
  chmodSync(path("grown"), 0o600);
  expect((await verdict("cat grown")).lane).toBe("api");
});

test("a read tool may have the lines before a secret", async () => {
  const { env, folders, project: cwd } = ordinaryProject();
  const read = (tool_name, range) =>
    judge(
      toolCallOf({ tool_name, tool_input: { file_path: ".env", ...range } }, () => cwd),
      { env, folders },
    );
  expect(await read("Read", { limit: 4 })).toBeUndefined();
  for (const range of [
    { limit: 5 },
    { offset: 4, limit: 1 },
    { offset: 2 },
    { offset: -3, limit: 2 },
  ])
    expect(await read("Read", range)).toBeDefined();
  expect(await read("view", { limit: 4 })).toBeDefined();
});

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
  for (const command of [
    "cat pipe off.env /dev/zero",
    "grep -r TODO .",
    "source pipe.env && npm start",
  ])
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
    (
      await judge({ kind: "shell", command, cwd }, { env, folders }, undefined, [
        path(".env"),
        path("spaces.env"),
      ])
    )?.rule;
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

test("a diff is judged by what it holds, whatever the file is called", async () => {
  const { verdict, write, inTracked } = await project();
  write("tracked/conf.py", "DEBUG = True\n");
  inTracked("add", "conf.py");
  expect(await verdict("cd tracked && git diff -- conf.py")).toBeUndefined();
  write("tracked/conf.py", `TOKEN = "ghp_${SECRET}"\n`);
  expect(await verdict("cd tracked && git diff -- conf.py")).toMatchObject({ rule: "secret-file" });
});

test("a file that the same command adds is part of the staged diff", async () => {
  const { verdict, write, inTracked } = await project();
  inTracked("commit", "--quiet", "--all", "-m", "Import");
  write("tracked/.env.local", `TOKEN=${SECRET}\n`);
  write("tracked/README.md", "Hello\n");
  expect(await verdict("cd tracked && git add README.md && git diff --cached")).toBeUndefined();
  expect(await verdict("cd tracked && git add . && git diff --cached")).toMatchObject({
    rule: "secret-file",
  });
});
