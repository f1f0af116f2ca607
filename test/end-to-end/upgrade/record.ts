// Records what a release stores, as a fixture. Every value and key in it is made up.
// npx tsx test/end-to-end/upgrade/record.ts RELEASE/bin/warden.js FIXTURE.json
import { isUtf8 } from "node:buffer";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { execaSync } from "execa";
import { startDevServer } from "../../support/dev-server.js";
import { findServerProgram } from "../../support/tools.js";
import { INSTRUCTIONS, REPORTS, ROOT, VALUES } from "./scenario.js";

const [release, fixture] = process.argv.slice(2);

const identity = await generateIdentity();
const recipient = await identityToRecipient(identity);

const catalog = (store) => `version: 1
name: shop
store: ${store}
lanes:
  - id: npm-publish # for releases
    owner: platform
    path: ci/npm
    env: { NPM_TOKEN: token }
  - id: db
    owner: data
    path: prod/db
    env: { DB_USER: user, DB_PASSWORD: password }
    public: [user]
    agents: [ci]
  - id: maps
    owner: web
    risk: low
    path: maps
    env: { MAPS_KEY: key }
  - id: retired
    owner: web
    path: retired
    env: { OLD_KEY: key }
`;

function record(store, serverEnv = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "warden-record-")));
  const [home, project, bin] = ["home", "project", "bin"].map((name) => join(root, name));
  for (const folder of [home, project, bin]) mkdirSync(folder);
  symlinkSync(resolve(release), join(bin, "warden"));
  const env = {
    PATH: `${bin}:${dirname(process.execPath)}`,
    HOME: home,
    USER: "tester",
    ...serverEnv,
  };
  const run = (line, input = "", more = {}) => {
    const args = [
      ...line.split(" "),
      ...(/^(put|delete|rollback)/.test(line) ? ["--message", "made up for a fixture"] : []),
    ];
    const result = execaSync("warden", args, {
      cwd: project,
      env: { ...env, ...more },
      extendEnv: false,
      input,
      reject: false,
    });
    if (![0, 7, 9, 10].includes(result.exitCode)) throw new Error(`${line}: ${result.stderr}`);
    return result.stdout;
  };
  const agent = { WARDEN_AGENT_ID: "claude" };
  writeFileSync(join(project, "catalog.yaml"), catalog(store));
  writeFileSync(join(project, ".env"), `PORT=3000\nAPI_KEY=${VALUES.imported}\n`);
  writeFileSync(join(project, "AGENTS.md"), INSTRUCTIONS);
  run("put npm-publish", VALUES.first);
  run("taint npm-publish --mark");
  run("put npm-publish", VALUES.second);
  run("put db --field user", "shop");
  run("put db --field password", VALUES.password);
  run("taint db --mark");
  run("put maps", VALUES.maps);
  run("put retired", VALUES.retired);
  run("delete retired");
  run("import .env --remove");
  run("policy apply");
  run("put npm-publish", VALUES.proposed, agent);
  run("catalog add --id second-way --path ci/npm --env OTHER=other --force", "", agent);
  run("access npm-publish", "", agent);
  run("access npm-publish --out ../home/npm.token", "", agent);
  for (const harness of ["claude", "codex", "gemini", "cursor", "copilot"])
    run(`setup --harness ${harness}`);
  if (run("--version").trim() !== "0.1.0") {
    run("taint maps --mark");
    run("request MAIL_KEY --lane env --message newsletters", "", agent);
    run("session --yes");
    writeFileSync(join(home, "age.key"), `${identity}\n`);
    run(`export maps --out ../home/backup.age --to ${recipient}`);
  }

  const reports = Object.fromEntries(
    REPORTS.map((line) => [
      line,
      JSON.parse(`[${run(`${line} --json`).replaceAll("}\n{", "},{")}]`).flat(),
    ]),
  );
  const names = readdirSync(root, { recursive: true }).filter(
    (name) => !/^bin|\.cache/.test(name) && statSync(join(root, name)).isFile(),
  );
  const files = names.sort().map((name) => {
    const content = readFileSync(join(root, name));
    return [name, isUtf8(content) ? content.toString() : { base64: content.toString("base64") }];
  });
  rmSync(root, { recursive: true });
  return JSON.parse(
    JSON.stringify({ files: Object.fromEntries(files), reports }).replaceAll(root, ROOT),
  );
}

/** The requests that would give a new server the same content. */
async function requestsToRebuild({ api }) {
  const keys = async (path) => (await api("GET", `${path}?list=true`)).data?.keys ?? [];
  const requests = [];
  const walk = async (mount, folder) => {
    for (const key of await keys(`${mount}/metadata/${folder}`)) {
      const path = folder + key;
      if (key.endsWith("/")) {
        await walk(mount, path);
        continue;
      }
      const { versions, custom_metadata } = (await api("GET", `${mount}/metadata/${path}`)).data;
      for (const [version, { deletion_time }] of Object.entries(versions)) {
        if (deletion_time) await api("POST", `${mount}/undelete/${path}`, { versions: [version] });
        requests.push([
          `${mount}/data/${path}`,
          { data: (await api("GET", `${mount}/data/${path}?version=${version}`)).data.data },
        ]);
        if (deletion_time) requests.push([`${mount}/delete/${path}`, { versions: [version] }]);
      }
      if (custom_metadata) requests.push([`${mount}/metadata/${path}`, { custom_metadata }]);
    }
  };
  for (const mount of ["secret", "warden-proposals"]) await walk(mount, "");
  for (const folder of ["sys/policies/acl", "auth/token/roles"])
    for (const name of (await keys(folder)).filter((each) => /warden|boundary/.test(each))) {
      const { data } = await api("GET", `${folder}/${name}`);
      requests.push([
        `${folder}/${name}`,
        Object.fromEntries(Object.entries(data).filter(([key, value]) => key !== "name" && value)),
      ]);
    }
  return requests;
}

const server = await startDevServer(findServerProgram());
try {
  const stored = {
    local: record("local"),
    openbao: { ...record("openbao", server.env()), requests: await requestsToRebuild(server) },
  };
  writeFileSync(fixture, `${JSON.stringify(stored, null, 2)}\n`);
} finally {
  await server.stop();
}
