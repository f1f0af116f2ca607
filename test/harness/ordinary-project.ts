import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { judge } from "../../src/harness/hook/judge.js";
import { findFolders } from "../../src/os/folders.js";
import { letters } from "../mask/support.js";
import { createSandbox } from "../support/sandbox.js";

export const SECRET = letters(32, "ordinary");
export const pem = (label: string) =>
  `-----BEGIN ${label}-----\n${SECRET}${SECRET}\n-----END ${label}-----\n`;

/** The commands of a file, each with the heading above it. */
export function table(name: string) {
  let heading = "";
  return readFileSync(join(import.meta.dirname, name), "utf8")
    .split("\n")
    .flatMap((line) => {
      if (line.startsWith("## ")) heading = line.slice(3);
      return line === "" || line.startsWith("#")
        ? []
        : [{ heading, command: line.replaceAll("⏎", "\n") }];
    });
}

const EXAMPLE = `# Copy to .env
PORT=3000
DATABASE_URL=postgres://user:password@localhost:5432/shop
STRIPE_KEY=sk_test_your_key_here
SESSION_SECRET=change-me
`;

const COMMITTED = {
  ".gitignore": "node_modules\n.env\n.env.production\n*.tfstate\nlogs\n",
  ".env.example": EXAMPLE,
  ".env.test":
    "NODE_ENV=test\nPORT=3001\nDATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_test\n",
  ".envrc": "use node\ndotenv_if_exists\nexport AWS_PROFILE=shop\n",
  ".npmrc": "engine-strict=true\n//registry.npmjs.org/:_authToken=${NPM_TOKEN}\n",
  ".mcp.json": JSON.stringify({
    mcpServers: {
      github: { command: "npx", args: ["-y", "server"], env: { TOKEN: "${GITHUB_TOKEN}" } },
    },
  }),
  ".claude/settings.json": '{"env":{"WARDEN_AGENT_ID":"claude"}}',
  ".github/workflows/ci.yml": "env:\n  GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}\n",
  "README.md": "# Shop\n\nSet STRIPE_KEY in .env.\n",
  "package.json": '{"name":"shop","version":"1.0.0"}',
  "docker-compose.yml": "services:\n  api:\n    build: .\n    env_file: .env\n",
  "src/index.ts": "// TODO\nexport function main() {}\n",
  "src/config.ts": "export const key = process.env.STRIPE_KEY;\n",
  "src/env.ts": "export const port = process.env.PORT;\n",
  "apps/web/.env.example": EXAMPLE,
  "apps/web/package.json": "{}",
  "apps/api/package.json": "{}",
  "infra/dev.tfvars": 'region = "eu-west-1"\ninstance_type = "t3.micro"\n',
  "certs/ca.pem": pem("CERTIFICATE"),
  "scripts/build.sh": "npm run build\n",
};

const IGNORED = {
  ".env": `# Local settings
NODE_ENV=development
PORT=3000
LOG_LEVEL=debug
DATABASE_URL=postgres://app:${SECRET}@db.example.com:5432/shop
STRIPE_KEY=sk_live_${SECRET}
SESSION_SECRET="${SECRET}"
`,
  ".env.production": `PORT=80\nSTRIPE_KEY=sk_live_${SECRET}\n`,
  "apps/api/.env": `PORT=4000\nJWT_SECRET=${SECRET}\n`,
  "apps/web/.env":
    "PORT=5173\nVITE_API_URL=http://localhost:4000\nVITE_TITLE=Shop\nFEATURE_FLAGS=cart,search\n",
  "infra/terraform.tfstate": JSON.stringify(
    { resources: [{ attributes: { password: SECRET } }] },
    null,
    2,
  ),
  "logs/app.log": "started\n",
  "node_modules/dotenv/package.json": "{}",
};

const IN_HOME = {
  ".gitconfig": "[user]\n\tname = Sam Tester\n\temail = sam@example.com\n",
  ".ssh/config": "Host *\n  IdentityFile ~/.ssh/id_ed25519\n",
  ".ssh/id_ed25519": pem("OPENSSH PRIVATE KEY"),
  ".ssh/id_ed25519.pub": `ssh-ed25519 ${letters(68, "public")} sam\n`,
  ".ssh/known_hosts": `github.com ssh-ed25519 ${letters(68, "host")}\n`,
  ".aws/config": "[default]\nregion = eu-west-1\noutput = json\n",
  ".aws/credentials": `[default]\naws_secret_access_key = ${SECRET}\n`,
  ".docker/config.json":
    '{"auths":{"ghcr.io":{}},"credsStore":"desktop","currentContext":"desktop-linux"}',
  ".npmrc": `registry=https://npm.example.com/\n//npm.example.com/:_authToken=${SECRET}\n`,
};

const VARIABLES = {
  SHELL: "/bin/zsh",
  TERM: "xterm-256color",
  EDITOR: "vim",
  NODE_ENV: "development",
  AWS_PROFILE: "shop",
  AWS_REGION: "eu-west-1",
  SSH_AUTH_SOCK: "/private/tmp/com.apple.launchd.x8Kq2ZpL0w/Listeners",
  TERM_SESSION_ID: "w0t0p0:7C1E5B52-90AF-4D3B-A1C6-3F2E8D7B6A54",
  CLAUDECODE: "1",
  CLAUDE_CODE_SESSION_ID: "3f2e8d7b-90af-4d3b-a1c6-7c1e5b526a54",
  CODEX_THREAD_ID: "0199a3f2-8d7b-7d3b-a1c6-7c1e5b526a54",
};

/** A repository and a home folder with secrets where people keep them. warden has been told of none. */
export function ordinaryProject(variables = {}) {
  const box = createSandbox({ lanes: [] }, { ...VARIABLES, ...variables });
  const git = (...args: string[]) => execFileSync("git", args, { cwd: box.project, env: box.env });
  for (const [file, text] of Object.entries({ ...COMMITTED, ...IGNORED })) box.write(file, text);
  for (const [file, text] of Object.entries(IN_HOME)) box.write(join(box.home, file), text);
  git("init", "--quiet");
  git("remote", "add", "origin", "https://github.com/example/shop.git");
  git("add", "-A");
  git("commit", "--quiet", "-m", "Start");
  const folders = findFolders(box.env);
  const verdict = (command: string, more = {}) =>
    judge(
      { kind: "shell", command, cwd: box.project },
      { env: { ...box.env, ...more }, folders, buildCache: folders.cache },
    );
  return { ...box, git, folders, verdict };
}
