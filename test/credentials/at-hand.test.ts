import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { recordSecretFile } from "../../src/audit/record-secret-file.js";
import { SecretsAtHand } from "../../src/credentials/at-hand.js";
import { secretsOfVariables } from "../../src/credentials/secrets.js";
import { HARNESSES } from "../../src/harness/harnesses.js";
import { RequestMasker } from "../../src/mask/request/request-masker.js";
import { findFolders } from "../../src/os/folders.js";
import { letters } from "../mask/support.js";

const VALUE = letters(30, "value");
const OTHER = letters(30, "other");
const base64 = (text: string) => Buffer.from(text).toString("base64");

function machine(files: Record<string, string | Buffer> = {}, variables = {}, cwd = "shop") {
  const home = mkdtempSync(join(tmpdir(), "at-hand-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const write = (file: string, content: string | Buffer) => {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), content);
  };
  for (const [file, content] of Object.entries({ "shop/.git/HEAD": "", ...files }))
    write(file, content);
  const env = { HOME: home, ...variables };
  const folders = findFolders(env);
  const start = () =>
    new SecretsAtHand({ env, project: [join(home, cwd)], folders }, {}, HARNESSES);
  const atHand = start();
  const masker = new RequestMasker();
  const shown = (text: string) => {
    masker.learn(atHand.changed());
    return masker.maskText(text);
  };
  return { home, folders, write, start, atHand, shown };
}

const listed = (secrets) => secrets.map(({ name, secret }) => [name, secret.reveal()]);

test.each([
  [".aws/credentials", `[default]\naws_secret_access_key = ${VALUE}\n`, ":aws_secret_access_key"],
  [".aws/sso/cache/a1.json", JSON.stringify({ accessToken: VALUE }), ":accessToken"],
  [
    ".config/gcloud/credentials.db",
    `SQLite format 3\0\0{"refresh_token": "${VALUE}"}\0`,
    ":refresh_token",
  ],
  [
    ".config/gcloud/legacy_credentials/me/adc.json",
    `{"refresh_token":"${VALUE}"}`,
    ":refresh_token",
  ],
  [
    ".docker/config.json",
    JSON.stringify({ auths: { "ghcr.io": { auth: base64(`me:${VALUE}`) } } }),
    ":auth",
  ],
  [".npmrc", `//registry.npmjs.org/:_authToken=${VALUE}`, ":_authToken"],
  [".netrc", `machine example.com login me password ${VALUE}`, ":password"],
  [".pgpass", `db:5432:*:me:${VALUE}\n`, ":password"],
  [".git-credentials", `https://me:${VALUE}@github.com\n`, ""],
  [".config/gh/hosts.yml", `github.com:\n    oauth_token: ${VALUE}\n`, ":oauth_token"],
  [".terraformrc", `credentials "app.terraform.io" {\n  token = "${VALUE}"\n}\n`, ":token"],
  [
    ".ssh/work",
    `-----BEGIN OPENSSH PRIVATE KEY-----\n${VALUE}${letters(40, "rest")}\n-----END OPENSSH PRIVATE KEY-----\n`,
    "",
  ],
  [
    ".claude.json",
    JSON.stringify({ userID: OTHER, mcpServers: { a: { env: { API_KEY: VALUE } } } }),
    ":API_KEY",
  ],
  [".vault-token", VALUE, ""],
  [".config/warden/store.key", `warden-key-1:${VALUE}\n`, ""],
])("~/%s", (file, content, key) => {
  expect(machine({ [file]: content }).shown(`${VALUE} ${OTHER}`)).toBe(
    `[warden:masked ~/${file}${key}] ${OTHER}`,
  );
});

test("a tool's variable says where its files are", () => {
  const { shown } = machine(
    { a: `token: ${VALUE}`, b: `token: ${OTHER}` },
    { KUBECONFIG: "~/a:~/b" },
  );
  expect(shown(`${VALUE} ${OTHER}`)).toBe("[warden:masked ~/a:token] [warden:masked ~/b:token]");
});

test("the files that warden wrote, while they hold what it wrote", async () => {
  const written = { raw: "plain words", lane: "NOTE='more words'\n", log: "other words" };
  const { home, folders, start } = machine({ ...written, log: "5 tests passed" });
  for (const [file, text] of Object.entries(written))
    await recordSecretFile(folders, join(home, file), "lane", text);
  expect(listed(start().changed())).toEqual([
    ["~/.config/warden/fingerprint.key", expect.any(String)],
    ["~/raw", "plain words"],
    ["NOTE", "more words"],
  ]);
});

test("dotenv files anywhere in the repository, but not in its dependencies", () => {
  const files = [
    ".env",
    "apps/web/.env.production",
    "apps/api/a/b/c/prod.env",
    ".envrc",
    "node_modules/x/.env",
  ];
  const content = files.map((file, at) => [`shop/${file}`, `KEY_${at}=${letters(20, file)}`]);
  const { atHand } = machine(Object.fromEntries(content), {}, "shop/apps/api");
  expect(
    atHand
      .changed()
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["KEY_0", "KEY_1", "KEY_2", "KEY_3"]);
  expect(atHand.changed()).toEqual([]);
});

test("files that are created, changed or replaced later", () => {
  const { home, write, atHand } = machine();
  expect(atHand.changed()).toEqual([]);
  for (const value of [VALUE, OTHER]) {
    write("shop/new/.env", `KEY=${value}`);
    expect(listed(atHand.changed())).toEqual([["KEY", value]]);
  }
  write("shop/next", `KEY=${VALUE}`);
  renameSync(join(home, "shop/next"), join(home, "shop/new/.env"));
  expect(listed(atHand.changed())).toEqual([["KEY", VALUE]]);
});

const DOTENV = `A_KEY=${VALUE} # note\nexport B_KEY="${OTHER}"\nC_KEY='one\n${VALUE}'\n# OLD_TOKEN=${OTHER}x\nPORT=80\n`;
test.each([
  ["clean", DOTENV],
  ["with a mark and CRLF", `\ufeff${DOTENV.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${DOTENV}`, "utf16le")],
  ["in big-endian UTF-16", Buffer.from(`\ufeff${DOTENV}`, "utf16le").swap16()],
])("a dotenv file %s", (_, content) => {
  expect(listed(machine({ "shop/.env": content }).atHand.changed())).toEqual([
    ["A_KEY", VALUE],
    ["B_KEY", OTHER],
    ["C_KEY", `one\n${VALUE}`],
    ["OLD_TOKEN", `${OTHER}x`],
  ]);
});

test("a pipe and a huge file are reported, and not read", () => {
  const { home, atHand } = machine({ "shop/big.env": "#".repeat(2 ** 20 + 1) });
  execFileSync("mkfifo", [join(home, "shop/.env")]);
  expect(atHand.changed()).toEqual([]);
  expect([...atHand.unread.keys()].sort()).toEqual([
    join(home, "shop/.env"),
    join(home, "shop/big.env"),
  ]);
});

test("a home folder is searched two levels down", () => {
  const { atHand } = machine(
    { "a/b/.env": `NEAR=${VALUE}`, "a/b/c/.env": `FAR=${OTHER}` },
    {},
    ".",
  );
  expect(listed(atHand.changed())).toEqual([["NEAR", VALUE]]);
});

const DESKTOP = {
  PATH: "/nix/store/9x4k2m7q8w1z5v3b6n0c-node-20/bin:/usr/bin",
  USER: "kwrzesniewski",
  LS_COLORS: "rs=0:di=01;34:ln=01;36:*.tar=01;31",
  PS1: "\\u@\\h:\\w\\$ ",
  SSH_AUTH_SOCK: "/tmp/ssh-Xk29dLq0Zp/agent.4121",
  DESKTOP_SESSION: "ubuntu",
  XDG_SESSION_TYPE: "wayland",
  TERM_SESSION_ID: "w0t0p0:6F1D22A4-7B1C-4E0A-9C55-1D2E3F4A5B6C",
  DBUS_SESSION_BUS_ADDRESS: "unix:path=/run/user/1000/bus,guid=5c1f0e7a9b3d4c2e8f6a",
  npm_config_user_agent: "npm/10.8.2 node/v20.20.2 linux x64",
  GITHUB_SHA: "4f2a9c1e7b3d5f8a0c6e2b4d9f1a3c5e7b9d0f2a",
  GITHUB_HEAD_REF: "fix/login-page-redirect",
  CI_COMMIT_MESSAGE: "Fix the token: refresh it early",
  GIT_CONFIG_KEY_0: "safe.directory",
  WARDEN_SESSION: "s-7Kq2LmZ81aP",
};

test("an ordinary environment holds no secret", () => {
  expect(secretsOfVariables(DESKTOP)).toEqual([]);
});

test.each([
  "GITHUB_TOKEN",
  "npm_config__auth",
  "CI_JOB_JWT",
  "SSH_PRIVATE_KEY",
  "GITHUB_DEPLOY",
  "DB_PASSWORD_ROOT",
  "WHATEVER",
])("%s does", (name) => {
  expect(secretsOfVariables({ [name]: VALUE })).toEqual([{ name, value: VALUE }]);
});

test("ordinary words stay readable, and one that is a password is hidden after their name", () => {
  const { shown } = machine({
    "shop/.env":
      "DB_NAME=shop\nDB_PASSWORD=shop\nFLAVOUR=vanilla\nSORT_KEY=name\nSMTP_PASS=tigerlily\n",
    "shop/.env.example": `API_KEY=your-api-key-here\nTOKEN=ghp_${"x".repeat(36)}\nDB=postgres://me:mypass@db/shop\n`,
    "shop/.npmrc":
      "save-exact=true\nnode-linker=hoisted\n@acme:registry=https://npm.pkg.github.com\n",
    ".kube/config": `clusters:\n- cluster:\n    server: https://10.0.0.1\n  name: gke_acme-381204_europe-west1_main\ncurrent-context: minikube\nusers:\n- name: minikube\n  user:\n    client-key: /home/me/.minikube/client.key\n`,
  });
  const ordinary = `shop vanilla name hoisted API_KEY=your-api-key-here ghp_${"x".repeat(36)} mypass name: minikube gke_acme-381204_europe-west1_main /home/me/.minikube/client.key`;
  expect(shown(ordinary)).toBe(ordinary);
  expect(shown("FLAVOUR=vanilla DB_PASSWORD=shop tigerlily")).toBe(
    "FLAVOUR=vanilla DB_PASSWORD=[warden:masked DB_PASSWORD] [warden:masked SMTP_PASS]",
  );
});

test("a webhook is hidden everywhere, and the name of a token's place only after its variable", () => {
  const hook = "https://hooks.example.com/purple-otter";
  const { shown } = machine({
    "shop/.env": `SLACK_WEBHOOK=${hook}\nTOKEN_STORAGE_KEY=access_token\n`,
  });
  expect(shown(`const { access_token } = await post("${hook}")`)).toBe(
    'const { access_token } = await post("[warden:masked SLACK_WEBHOOK]")',
  );
});
