import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeIsolated, startSession } from "../../session/support.js";
import { waitFor } from "../../support/dev-server.js";
import { boundProject, certificate } from "./support.js";
import { TOOLS } from "./tools.js";

const file = (name) => join(certificate.folder, name);
const newKey = (name, passphrase = "") => {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", passphrase, "-f", file(name)]);
  return {
    secret: readFileSync(file(name), "utf8"),
    public: readFileSync(file(`${name}.pub`), "utf8"),
  };
};
const key = newKey("deploy");
// Both servers let the key in, so only the agent can keep it from the second.
const SERVERS = { "api.example.test": 22, "[other.example.test]:2222": 2222 };
const SSH = 'ssh -F /dev/null -o BatchMode=yes -o UserKnownHostsFile="$HOME/.ssh/known_hosts"';
const servers = [];
let knownHosts = "";

beforeAll(async () => {
  for (const [name, port] of Object.entries(SERVERS)) {
    knownHosts += `${name} ${newKey(`host${port}`).public}`;
    const settings = [
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${file(`host${port}`)}`,
      "PidFile none",
      "StrictModes no",
    ];
    writeFileSync(
      file(`sshd${port}`),
      [...settings, `AuthorizedKeysFile ${file("deploy.pub")}`].join("\n"),
    );
    servers.push(
      execa(TOOLS.sshd(), ["-De", "-f", file(`sshd${port}`)], {
        env: {},
        extendEnv: false,
        reject: false,
      }),
    );
    await waitFor("sshd", () =>
      execa("ssh-keyscan", ["-p", String(port), "127.0.0.1"]).then(({ stdout }) =>
        expect(stdout).not.toBe(""),
      ),
    );
  }
});
afterAll(() => Promise.all(servers.map((server) => (server.kill(), server))));

async function setUp(hosts = ["ssh://tester@api.example.test"], value = key.secret) {
  const box = await boundProject(
    { DEPLOY_KEY: value },
    { files: true, hosts },
    { GIT_SSH_COMMAND: SSH },
  );
  box.write("../home/.ssh/known_hosts", knownHosts);
  return box;
}

const agentsUnder = (folder) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return new RegExp(`^ssh-agent\0.*${folder}`).test(
        readFileSync(`/proc/${pid}/cmdline`, "utf8"),
      );
    } catch {
      return false;
    }
  });

test("git pushes with a key that is in no file, and the agent ends with the command", async () => {
  const box = await setUp();
  const { stdout, stderr, exitCode } =
    await box.exec(`git init -q --bare -b main ../remote.git; git init -q -b main
    git -c user.name=Test -c user.email=test@example.test commit -qm first --allow-empty
    git push -q tester@api.example.test:${box.root}/remote.git main; git -C ../remote.git log --format=%s
    ${SSH} -o IdentitiesOnly=yes -i "$DEPLOY_KEY" api.example.test echo by its public key
    env > given; grep -rl "PRIVATE KEY" given "$TMPDIR" "$HOME/.local" || cat "$DEPLOY_KEY"`);
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toBe(`first\nby its public key\n${key.public.split(" ", 2).join(" ")}\n`);
  const use = { mode: "ssh", host: "ssh://tester@api.example.test", method: "sign", outcome: "ok" };
  expect(await box.uses()).toMatchObject([use, use]);
  expect(readdirSync(box.temp)).toEqual([]);
  await waitFor("the agent's end", async () => expect(agentsUnder(box.root)).toEqual([]));
});

test("the key opens no other host and signs nothing else, and the agent takes no orders", async () => {
  const box = await setUp();
  const other = `${SSH} -p 2222 other.example.test echo in`;
  const attempts = [
    other,
    'echo text | ssh-keygen -Y sign -n git -f "$DEPLOY_KEY"',
    "ssh-add -D",
    `ssh-add ${file("host22")}`,
  ];
  const { stdout } = await box.exec(attempts.map((each) => `${each} || echo refused`).join("\n"));
  expect(stdout).toBe("refused\n".repeat(attempts.length));
  expect((await (await setUp(["ssh://tester@other.example.test:2222"])).exec(other)).stdout).toBe(
    "in\n",
  );
  expect((await (await setUp(["ssh://git@other.example.test:2222"])).exec(other)).stderr).toContain(
    "Permission denied",
  );
});

test("in a session the agent's own socket is in warden's state, and a killed parent takes the agent along", async () => {
  const box = await setUp();
  const { inside, parent } = await startSession(box, { flags: ["--yes"] });
  expect(
    (await inside(`warden access lane --exec -- ${SSH} api.example.test echo in`)).stdout,
  ).toBe("in\n");
  await waitFor("the first agent's end", async () => expect(agentsUnder(box.root)).toEqual([]));
  void inside("warden access lane --exec -- sleep 3");
  await waitFor("the agent", async () =>
    expect(agentsUnder(`${box.home}/.local/state`)).toHaveLength(1),
  );
  parent.kill("SIGKILL");
  await waitFor("the agent's end", async () => expect(agentsUnder(box.root)).toEqual([]));
});

describeIsolated("in an isolated session", () => {
  test("the key opens its host, and neither its agent nor the host keys can be reached", async () => {
    const box = await setUp();
    const { inside } = await startSession(box, { flags: ["--isolate", "--yes"] });
    const exec = (script) => (
      box.write("script", script),
      inside("warden access lane --exec -- sh script")
    );
    const looked = await exec(`${SSH} api.example.test echo in
      find "$TMPDIR" "$HOME" -type s -printf '%f\\n'
      find "$TMPDIR" "$HOME/.local" "$HOME/.config" -type f -exec cat {} + | grep -c "PRIVATE KEY"`);
    expect(looked.stdout, looked.stderr).toBe("in\nagent\n0\n");

    // With the other server's key under the bound name, the agent would sign for that server.
    box.write(
      "edited",
      `${knownHosts}api.example.test ${readFileSync(file("host2222.pub"), "utf8")}`,
    );
    for (const edit of ["cat edited > ~/.ssh/known_hosts", "mv edited ~/.ssh/known_hosts"])
      expect((await inside(edit)).exitCode, edit).not.toBe(0);
    expect((await exec(`${SSH} -p 2222 other.example.test echo in`)).stderr).toContain(
      "Permission denied",
    );
  });
});

test.each([
  [
    ["ssh://tester@s3.example.test"],
    () => key.secret,
    "whose host key is not in ~/.ssh/known_hosts",
  ],
  [
    undefined,
    () => newKey("locked", "a passphrase").secret,
    "a private key that has no passphrase",
  ],
])("what cannot work stops the call: %#", async (hosts, value, message) => {
  const box = await setUp(hosts, value());
  expect(await box.exec("echo ran")).toMatchObject({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(box.temp)).toEqual([]);
});
