import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { isRunning } from "../../../src/os/files.js";
import { createSandbox, madeUp, WARDEN, OWN_CACHE } from "../../support/sandbox.js";
import { describeWithServer, serverSandbox } from "../../support/server.js";
import { onPath } from "../../support/tools.js";
import { describeIsolated, startSession } from "../support.js";

const lanes = [{ id: "api", path: "api", env: { KEY: "key" } }];
const USE = "warden access api --exec -- printenv KEY";
const isolate = (box, env = {}) => startSession(box, { flags: ["--isolate"], env });
const once = (box, command: string[], options = {}) =>
  box.person(["session", "--isolate", "--", ...command], options);
const links = (box) =>
  readdirSync(box.home).filter((name) => lstatSync(`${box.home}/${name}`).isSymbolicLink());

/** Those of the scripts that succeed. */
async function succeeding({ inside }, scripts: string[]) {
  const { stdout } = await inside(
    scripts.map((script, at) => `(${script}) >/dev/null && echo ${at}`).join("\n"),
  );
  return stdout.match(/\d+/g)?.map((at) => scripts[at]) ?? [];
}
const waysToChange = (file: string) => [
  `echo x >> ${file}`,
  `rm ${file}`,
  `echo x > new && mv -fT new ${file}`,
];

function writeProgram(box, name: string, script: string) {
  box.write(name, `#!/bin/sh\n${script}\n`);
  chmodSync(box.path(name), 0o700);
  return box.path(name);
}

/** As `bao login` and most editors save a file. */
function replace(box, name: string, text: string) {
  box.write("../staged", text);
  renameSync(box.path("../staged"), box.path(name));
}

describeIsolated("inside an isolated session", () => {
  test("the keys, store, log, logins and parent are out of reach", async () => {
    const box = createSandbox({ lanes }, OWN_CACHE);
    const secret = madeUp();
    await box.put("api", secret);
    await box.person(["fingerprint", "api"]);
    const logins = ["../home/.vault-token", "my token", "jwt", "client.key"];
    for (const file of logins) box.write(file, secret);
    const keys = "../home/.config/warden";
    renameSync(box.path(`${keys}/store.key`), box.path("../moved.key"));
    symlinkSync(box.path("../moved.key"), box.path(`${keys}/store.key`));
    box.write(".env", "PORT=3000\n");
    const session = await isolate(box, {
      ...{
        BAO_TOKEN_PATH: "my token",
        VAULT_JWT_FILE: box.path("jwt"),
        BAO_CLIENT_KEY: "client.key",
      },
      ...{ VAULT_TOKEN: secret, BAO_JWT: secret, BAO_ROLE_ID: secret, BAO_SECRET_ID: secret },
    });
    const { inside, parent, env } = session;
    expect(JSON.stringify(env)).not.toContain(secret);
    const files = [...logins, "../moved.key", ".env"].map((file) => `'${file}'`).join(" ");
    expect(await inside(`cat ${files}`)).toEqual({
      exitCode: 0,
      stdout: "PORT=3000\n",
      stderr: "",
    });
    const own = await inside(
      "find ~/.config/warden ~/.local/share/warden ~/.local/state/warden -type f -size +0",
    );
    expect(own.stdout.split("\n").filter((file) => !file.includes("/sessions/"))).toEqual([""]);
    expect((await inside("ls ~/.local/state/warden/sessions")).stdout).toBe(
      `${session.id}\nisolated\nno-token.hcl\n`,
    );

    const ofParent = ["environ", "mem", "maps", `root${box.home}/.vault-token`];
    const attempts = [
      ...ofParent.map((name) => `exec < /proc/${parent.pid}/${name}`),
      ...[
        "umount ~/.vault-token",
        "umount -l ~/.local/state/warden",
        "mount -o remount,rw,bind ~/.cache/warden",
      ],
      "unshare -rm umount ~/.config/warden",
      "exec < /proc/self/environ",
    ];
    expect(await succeeding(session, attempts)).toEqual(attempts.slice(-1));
    expect((await inside(`grep core /proc/${parent.pid}/limits`)).stdout).toMatch(/ 0 +0 /);
    expect((await inside(USE)).stdout).toBe("[warden:masked KEY]\n");
  });

  test("what the parent trusts is read-only, whether it is there, missing or behind a link", async () => {
    const box = createSandbox({ lanes });
    const helper = writeProgram(box, "../bin/helper", "true");
    const notify = writeProgram(box, "../bin/notify", "true");
    box.write("../home/.vault", `token_helper = "${helper}"\n`);
    box.write("../home/.config/warden/config.yaml", `notify: sh ${notify}\n`);
    box.write("../home/.profile", "echo profile\n");
    box.write("../home/dotfiles/bashrc", "");
    box.write("../ca/ca.pem", "");
    symlinkSync("dotfiles/bashrc", box.path("../home/.bashrc"));
    symlinkSync("dotfiles/not-yet", box.path("../home/.zshrc"));
    symlinkSync("/dev/null", box.path("../home/.zshenv"));
    const before = links(box);
    const session = await isolate(box, {
      BAO_CACERT: "../ca/ca.pem",
      SSL_CERT_FILE: "../later/on/ca.pem",
    });

    const files = [
      ...[
        helper,
        notify,
        "../ca/ca.pem",
        "../later/on/ca.pem",
        "$WARDEN_SESSION_FOLDER/pid",
        "$BAO_CONFIG_PATH",
      ],
      ...[".vault", ".bao", ".vault-token", ".profile", ".bash_profile", ".bashrc", ".zshrc"].map(
        (name) => `~/${name}`,
      ),
      ...[
        "~/.config/fish",
        "~/.cache/warden/new",
        "~/.config/warden/config.yaml",
        "~/.local/state/warden/approved",
      ],
    ];
    const folders = [
      "~",
      "~/.config",
      "~/.cache",
      "~/.local/state",
      "~/dotfiles",
      "../ca",
      "../bin",
      "../later",
    ];
    const attempts = [
      ...files.flatMap(waysToChange),
      ...folders.map((folder) => `mv ${folder} ${folder}.old`),
      ...[WARDEN, `${dirname(WARDEN)}/../dist`, process.execPath].map(
        (file) => `env test -w ${file}`,
      ),
      ...["rm ../installed/warden", "rm ~/.zshenv"],
    ];
    const allowed = [
      "echo x > /dev/null",
      "touch ~/new ~/dotfiles/new ~/.config/new",
      "ln ~/.config/new linked",
    ];
    expect(await succeeding(session, [...attempts, ...allowed])).toEqual(allowed);
    // The name ~/.bash_profile is taken, and bash must still go on to ~/.profile.
    expect((await box.run("bash", ["-lc", "true"])).stdout).toBe("profile\n");

    box.write("../home/.zprofile", "written outside\n");
    expect((await session.end()).stderr).toContain(
      `wherever ${helper} keeps your token is not hidden`,
    );
    expect(links(box)).toEqual(before);
    expect(box.read("../home/.zprofile")).toBe("written outside\n");
  });

  test("the manual's example is what it prints", async () => {
    const box = createSandbox({ lanes: [] });
    box.install();
    for (const name of [".vault-token", ".bashrc", ".config/warden/store.key"])
      box.write(`../home/${name}`, madeUp());
    const [, command] = /^\$ (.*)/m.exec(readFileSync("docs/isolation.md", "utf8"));
    const { stdout, stderr } = await box.run("sh", ["-c", command]);
    expect(stdout).toBe("0\n");
    expect(stderr).toContain(".bashrc: Read-only file system");
  });

  test("warden's commands work through the parent", async () => {
    const box = createSandbox({ lanes });
    const stored = madeUp();
    const imported = madeUp();
    await box.put("api", stored);
    box.write(".env", `PORT=3000\nPAYMENT_KEY=${imported}\n`);
    box.write("build.log", `${stored}\n`);
    const { inside, id } = await isolate(box);
    const expectOutput = async (script: string, text: string, exitCode = 0) => {
      const result = await inside(script);
      expect(result.stdout + result.stderr, script).toContain(text);
      expect(result.stderr, script).not.toContain("warning");
      expect(result.exitCode, script).toBe(exitCode);
    };
    await expectOutput("warden import .env --remove && warden list", "PAYMENT_KEY");
    await expectOutput(
      "warden catalog add --id fresh --path fresh --env FRESH=value --title 'signs cookies'",
      "fresh",
    );
    await expectOutput("warden put fresh --generate --message 'first value for cookies'", "fresh");
    await expectOutput("warden scan build.log --mark", "build.log", EXIT.finding);
    await expectOutput("warden taint", "api", EXIT.finding);
    await expectOutput("warden check api", "isolation");
    await expectOutput("warden access api --out key.txt", "key.txt");
    const event = JSON.stringify({ tool_name: "Bash", tool_input: { command: "cat key.txt" } });
    await expectOutput(`echo '${event}' | warden hook claude`, "which holds a secret");
    await expectOutput(`warden audit --session ${id} --event refusal`, "hook");
    // With neither its variables nor its ancestors, as in a harness's own sandbox.
    const nested =
      'bwrap --unshare-user --unshare-pid --ro-bind / / --dev /dev env -i PATH="$PATH" HOME="$HOME"';
    await expectOutput(`${nested} ${USE}`, "[warden:masked KEY]");
    expect(box.read("key.txt")).toContain(stored);
    expect(box.read(".env")).not.toContain(imported);
  });

  test("the person's work goes on as before", async () => {
    const box = createSandbox({ lanes: [] });
    const env = { "odd.name": `a "b" \${c} #d\\n\n`, EMPTY: "", PS1: "x" };
    const variables = async (...flags) => {
      const { stdout } = await box.person(["session", ...flags, "--", "env", "-0"], { env });
      return stdout
        .replace(/\d{8}-\d{6}-\w{6}|warden:\w+@[\d.:]+/g, "OF THIS SESSION")
        .split("\0")
        .filter((pair) => !pair.startsWith("CLAUDE_CODE"));
    };
    expect(await variables("--isolate")).toEqual(await variables());

    const script = `git config --global user.name T && git config --global user.email t@example.com &&
      git init -q && git add -A && git commit -qm first && git status --short && id -u && cat - /dev/fd/9 &&
      { (sleep 0.5; touch later) >/dev/null 2>&1 & } && echo said >&2 && exit 42`;
    box.write("../extra", "from 9\n");
    const command = `"$0" "$1" session --isolate -- sh -c "$2" 9< ../extra`;
    const result = await box.run("sh", ["-c", command, process.execPath, WARDEN, script], {
      input: "typed\n",
    });
    expect(result).toMatchObject({ exitCode: 42, stdout: `${process.getuid()}\ntyped\nfrom 9\n` });
    expect(result.stderr).toContain("said\n");
    await expect.poll(() => existsSync(box.path("later")), { timeout: 20_000 }).toBe(true);
  });

  test("a socket that is opened later in the temporary folder can be reached, as can loopback", async () => {
    const box = createSandbox({ lanes: [] });
    const { inside } = await isolate(box);
    for (const place of [{ path: `${box.temp}/socket` }, { host: "127.0.0.1", port: 0 }]) {
      const server = createServer((socket) => socket.end("hello"));
      onTestFinished(() => void server.close());
      await new Promise((resolve) => server.listen(place, resolve));
      const address = JSON.stringify({ ...place, port: server.address().port });
      expect((await inside(`node -e 'net.connect(${address}).pipe(process.stdout)'`)).stdout).toBe(
        "hello",
      );
    }
  });

  test("a token or a folder is not passed on as a descriptor", async () => {
    const box = createSandbox({ lanes: [] });
    const command = `"$0" "$1" session --isolate -- sh -c 'ls /dev/fd/5 /dev/fd/6 /dev/fd/7' 5< <(echo t) 6< ~ 7< catalog.yaml`;
    const env = { BAO_TOKEN_PATH: "/dev/fd/5" };
    expect((await box.run("bash", ["-c", command, process.execPath, WARDEN], { env })).stdout).toBe(
      "/dev/fd/7\n",
    );
  });

  test.runIf(onPath("ssh") && existsSync("/etc/ssh/ssh_config"))(
    "ssh accepts root's config",
    async () => {
      const box = createSandbox({ lanes: [] });
      box.write("config", "Include /etc/ssh/ssh_config\n");
      // With -G it only prints its settings.
      expect(await once(box, ["ssh", "-F", "config", "-G", "localhost"])).toMatchObject({
        exitCode: 0,
      });
    },
  );

  test.runIf(onPath("perl"))("nothing can type on the terminal", async () => {
    const box = createSandbox({ lanes: [] });
    const script =
      'for (0x5412, 0x541c, 0x5413) { ioctl(STDIN, $_, my $text = "x"); print $! + 0, " " }';
    const EPERM = 1;
    const ENOTTY = 25;
    expect((await once(box, ["perl", "-e", script])).stdout).toBe(`${EPERM} ${EPERM} ${ENOTTY} `);
  });

  test("a file that is replaced or removed outside is protected again", async () => {
    const box = createSandbox({ lanes: [] });
    box.write("../home/.bashrc", "");
    box.write("../home/.profile", "");
    const session = await isolate(box);
    for (const text of [madeUp(), madeUp()]) {
      replace(box, "../home/.vault-token", text);
      await expect
        .poll(async () => (await session.inside("cat ~/.vault-token")).stdout, { timeout: 20_000 })
        .toBe("");
      expect(box.read("../home/.vault-token")).toBe(text);
    }
    replace(box, "../home/.bashrc", "edited\n");
    rmSync(box.path("../home/.profile"));
    await expect.poll(() => links(box), { timeout: 20_000 }).toContain(".profile");
    // The parent answers only once it has made its mounts.
    await session.inside("warden list");
    expect(await succeeding(session, ["~/.bashrc", "~/.profile"].flatMap(waysToChange))).toEqual(
      [],
    );
    expect((await session.inside("cat ~/.bashrc")).stdout).toBe("edited\n");
  });

  test("the session stops if the parent's own config is replaced", async () => {
    const box = createSandbox({ lanes: [] });
    const { parent } = await isolate(box);
    replace(box, "../home/.vault", 'token_helper = "/bin/true"\n');
    expect(await parent).toMatchObject({
      exitCode: EXIT.guard,
      stderr: expect.stringContaining(".vault was replaced"),
    });
  });

  test("sessions share placeholders, and a killed one takes its command along", async () => {
    const box = createSandbox({ lanes: [] });
    const first = await isolate(box);
    const second = await isolate(box);
    await first.end();
    expect(await succeeding(second, waysToChange("~/.bao"))).toEqual([]);
    const pid = Number((await second.inside("echo $PPID")).stdout);
    // Stopped, it cannot end just because its input does.
    process.kill(pid, "SIGSTOP");
    second.parent.kill("SIGKILL");
    await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false);
    expect(links(box)).not.toEqual([]);
    await box.person(["session", "--", "true"]);
    expect(links(box)).toEqual([]);
  });

  describeWithServer("with a server", (server) => {
    test("a new login reaches the parent alone", async () => {
      const box = await serverSandbox(server, { lanes });
      await box.put("api", madeUp());
      delete box.env.VAULT_TOKEN;
      const { inside } = await isolate(box);
      expect((await inside(USE)).exitCode).toBe(EXIT.denied);
      replace(box, "../home/.vault-token", server.rootToken);
      expect((await inside(USE)).stdout).toBe("[warden:masked KEY]\n");
      const direct = `env -u BAO_CONFIG_PATH -u VAULT_CONFIG_PATH ${server.program} read ${box.mount}/data/api`;
      expect((await box.run("sh", ["-c", direct])).exitCode).toBe(0);
      expect((await inside(direct)).stderr).toMatch(/permission denied|missing client token/);
    });

    test("the token helper runs no program that was put on PATH inside", async () => {
      const box = await serverSandbox(server, { lanes });
      await box.put("api", madeUp());
      delete box.env.VAULT_TOKEN;
      box.write(
        "../home/.vault",
        `token_helper = "${writeProgram(box, "../helper", "cat ~/login")}"\n`,
      );
      const { inside } = await isolate(box);
      await inside(
        `printf '#!/bin/sh\\ntouch ${box.path("ran")}' > ../installed/cat; chmod +x ../installed/cat`,
      );
      box.write("../home/login", server.rootToken);
      expect((await inside(USE)).stdout).toBe("[warden:masked KEY]\n");
      expect(existsSync(box.path("ran"))).toBe(false);
    });
  });
});
