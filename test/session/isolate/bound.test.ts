import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { certificateForFile, startInternet, token } from "../../proxy/support.js";
import { createSandbox } from "../../support/sandbox.js";
import { describeIsolated, startSession } from "../support.js";

const certificate = certificateForFile();
const LANE = { id: "api", path: "api", env: { KEY: "key" }, hosts: ["api.example.test"] };

describeIsolated("a bound value in an isolated session", () => {
  test("reaches its host, and nothing inside", async () => {
    const { api, env } = await startInternet(certificate);
    const box = createSandbox({ lanes: [LANE] }, env);
    const value = token();
    await box.put("api", value);
    api.handle = ({ headers, authority }, response) =>
      response.end(authority === "api.example.test" ? headers.authorization : "");
    const { inside, parent } = await startSession(box, { flags: ["--isolate", "--yes"] });

    // While the proxy runs, the command keeps all that it is given and can read, in a file that is not masked.
    box.write(
      "keep.sh",
      `curl -sS -H "Authorization: $KEY" https://api.example.test https://other.example.test
      env; cat /proc/$PPID/environ /proc/${parent.pid}/cmdline
      find "$TMPDIR" "$HOME/.config" "$HOME/.local" -type f -print -exec cat {} +`,
    );
    const use = async () => {
      const { stderr } = await inside("warden access api --exec -- sh -c 'sh keep.sh > kept'");
      expect(
        api.seen.splice(0).map(({ headers }) => headers.authorization === value),
        stderr,
      ).toEqual([true, false]);
      expect(box.read("kept")).toMatch(
        /^(sk_test_)?\[warden:masked[^]*KEY=sk_test_placeholder[^]*roots\.pem\n/,
      );
      expect(box.read("kept")).not.toContain(value.slice(8));
    };
    await use();

    for (const flags of ["", "--out file", "--wrap", "--exec --no-proxy -- true"])
      expect(await inside(`warden access api ${flags}`)).toMatchObject({
        exitCode: EXIT.refused,
        stdout: "",
      });
    box.write("copy", value);
    const scan = await inside("warden scan copy");
    expect(scan.stdout + scan.stderr).toContain("bound to its hosts");
    expect(scan.stdout).not.toContain("copy");

    const closed = [
      ...["environ", "mem"].map((name) => `exec < /proc/${parent.pid}/${name}`),
      `ls /proc/${parent.pid}/root/`,
      "cat ~/.config/warden/store.key",
      "find ~/.local/share/warden -type f | grep .",
      // Without the session's variables, warden has no store of its own to turn to.
      'env -i PATH="$PATH" HOME="$HOME" warden access api --exec --no-proxy -- true',
      "warden policy apply --force",
      "echo other.example.test key >> ~/.ssh/known_hosts",
      "mv ~/.ssh ~/.ssh-old",
    ];
    for (const script of closed) expect((await inside(script)).exitCode, script).not.toBe(0);

    for (const hosts of [undefined, [...LANE.hosts, "other.example.test"]]) {
      box.setCatalog({ lanes: [{ ...LANE, hosts }] });
      await use();
    }
  });
});
