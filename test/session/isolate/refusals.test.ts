import { chmodSync, existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { EXIT } from "../../../src/model/errors.js";
import { findPrograms } from "../../../src/session/isolate/programs.js";
import { remedyFor } from "../../../src/session/isolate/refusals.js";
import { createSandbox, WARDEN } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { describeIsolated } from "../support.js";

async function expectRefusal(
  box,
  cause: string,
  { wrapper = [], program = onPath("touch"), ...options } = {},
) {
  const command = [
    ...wrapper,
    process.execPath,
    WARDEN,
    "session",
    "--isolate",
    "--",
    program,
    box.path("ran"),
  ];
  const { exitCode, stderr } = await box.run(command[0], command.slice(1), options);
  expect(stderr).toContain("the session cannot be isolated");
  expect(stderr).toContain(cause);
  expect(exitCode).toBe(EXIT.guard);
  expect(existsSync(box.path("ran"))).toBe(false);
  expect(readdirSync(box.home)).not.toContain(".bash_profile");
}

test("only Linux can isolate", () => {
  expect(() => findPrograms({}, "/", "darwin")).toThrow("only on Linux");
});

test.each([
  ["kernel/osrelease", "4.4.0-19041-Microsoft", "WSL2"],
  ["kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2", "container"],
  ["kernel/unprivileged_userns_clone", "0", "unprivileged_userns_clone=1"],
  ["user/max_user_namespaces", "0", "max_user_namespaces="],
  ["kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor"],
])("with %s at %s, the hint names %s", (setting, value, remedy) => {
  expect(remedyFor((name) => (name === setting ? value : ""))).toContain(remedy);
});

describeIsolated("a session that cannot be isolated runs nothing", () => {
  test("without bwrap", () =>
    expectRefusal(createSandbox(), "apt install bubblewrap", { env: { PATH: "/none" } }));

  test("where user namespaces are forbidden", async () => {
    const wrapper = ["bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"];
    await expectRefusal(createSandbox(), "bwrap: ", { wrapper });
  });

  test("where bwrap ends and says nothing", async () => {
    const box = createSandbox();
    box.write("../installed/bwrap", "#!/bin/sh\n");
    chmodSync(box.path("../installed/bwrap"), 0o700);
    box.install();
    await expectRefusal(box, "without setting up");
  });

  test("where a mount has no effect", async () => {
    const wrapper = ["bwrap", "--unshare-user", "--cap-add", "CAP_SETFCAP", "--dev-bind", "/", "/"];
    wrapper.push("--ro-bind", onPath("true"), onPath("mount"), "setpriv", "--ambient-caps=-all");
    await expectRefusal(createSandbox(), "could not be protected", { wrapper });
  });

  test("in a folder that it would hide", async () => {
    const box = createSandbox();
    const cwd = box.path("../home/.config/warden");
    mkdirSync(cwd, { recursive: true });
    await expectRefusal(box, "start it in another folder", { cwd });
  });

  test("with a loop of links", async () => {
    const box = createSandbox();
    symlinkSync(".bashrc", box.path("../home/.bashrc"));
    await expectRefusal(box, "loop of links");
  });
});
