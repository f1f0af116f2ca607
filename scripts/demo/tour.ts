// Shows the real CLI on made-up values, in a folder that is removed afterwards.
import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { HARNESS, startApi, startModel } from "./stand-ins.js";

const home = mkdtempSync(join(tmpdir(), "warden-demo-"));
const bin = join(home, "bin");
const project = join(home, "shop");
const token = `demo_${randomBytes(18).toString("hex")}`;
const password = randomBytes(12).toString("base64url");
const modelPort = await startModel();
const api = await startApi(token);
const person = {
  PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
  HOME: home,
  USER: "demo",
  ANTHROPIC_BASE_URL: `http://127.0.0.1:${modelPort}`,
  SSL_CERT_FILE: join(home, "root.pem"),
};
const agent = { ...person, WARDEN_AGENT_ID: "demo-agent" };

interface Step {
  as: Record<string, string>;
  /** What the output has to hold, or the demo fails. */
  shows: string;
  input?: string;
}

async function step(
  story: string,
  command: string,
  { as: env, shows, input = "" }: Step,
): Promise<void> {
  console.log(`\n# ${story}\n$ ${command}`);
  const options = { cwd: project, env, extendEnv: false, input, reject: false };
  const { stdout, exitCode } = await execa("sh", ["-c", `exec 2>&1; ${command}`], options);
  console.log(exitCode === 0 ? stdout : `${stdout}\n(exit ${exitCode ?? "?"})`);
  if (!stdout.includes(shows)) throw new Error(`the demo expected to see ${shows}`);
}

try {
  for (const folder of [bin, project]) mkdirSync(folder);
  symlinkSync(resolve("bin/warden.js"), join(bin, "warden"));
  writeFileSync(join(bin, "claude"), HARNESS, { mode: 0o700 });
  writeFileSync(person.SSL_CERT_FILE, api.root);
  copyFileSync("catalog.yaml", join(project, "catalog.yaml"));
  await step(
    "A person stores a made-up token, from stdin.",
    'warden put npm-publish --message "first token"',
    { as: person, input: token, shows: "stored token" },
  );
  await step("An agent asks for it, and is refused.", "warden access npm-publish", {
    as: agent,
    shows: "refused",
  });
  await step(
    "It gives the token to a command instead. This one is careless.",
    `warden run npm-publish -- sh -c 'echo "token is $NPM_TOKEN"; printf %s "$NPM_TOKEN" | base64'`,
    { as: agent, shows: "token is [warden:masked NPM_TOKEN]" },
  );

  writeFileSync(join(project, ".env"), `DB_PASSWORD=${password}\n`);
  await step(
    "A stand-in for a harness reads a .env file, and its model gets the password.",
    "claude",
    {
      as: person,
      shows: password,
    },
  );
  await step("In a session, the same read leaks nothing.", "warden session -- claude", {
    as: person,
    shows: "received: DB_PASSWORD=[warden:masked DB_PASSWORD]",
  });

  const lane = `{ id: api, path: api, env: { API_TOKEN: token }, hosts: ["localhost:${api.port}"] }`;
  appendFileSync(join(project, "catalog.yaml"), `  - ${lane}\n`);
  await step(
    `The person binds a token to one host, a local server: ${lane}`,
    'warden put api --message "bound to its host"',
    { as: person, input: token, shows: "stored token" },
  );
  writeFileSync(
    join(project, "call-api.js"),
    `console.log("The command holds", process.env.API_TOKEN);
    fetch("https://localhost:${api.port}", { headers: { authorization: "Bearer " + process.env.API_TOKEN } }).then((reply) => reply.text()).then(console.log);`,
  );
  await step(
    "A command gets only a placeholder, and the server gets the token.",
    "warden run api -- node call-api.js",
    { as: agent, shows: "received the real token" },
  );

  await step(
    "If a value is ever seen, anyone can mark it.",
    'warden taint npm-publish --mark --message "seen in a log"',
    { as: agent, shows: "npm-publish" },
  );
  await step(
    "The report reads no value, and exits 9 until the token is replaced.",
    "warden taint",
    {
      as: person,
      shows: "tainted",
    },
  );
} finally {
  rmSync(home, { recursive: true, force: true });
}
