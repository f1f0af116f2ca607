import { expect, test } from "vitest";
import { createSandbox } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";

const catalog = {
  lanes: ["npm-publish", "npm-read", "db"].map((id) => ({ id, path: id, env: { A: "a" } })),
};

test.each([
  ["acc", ["access"]],
  ["access npm", ["npm-publish", "npm-read"]],
  ["access db npm-p", ["npm-publish"]],
  ["access db --format d", ["dotenv"]],
  ["access db --fi", ["--fingerprint", "--field"]],
  ["access db --out ", []],
  ["access db --exec -- ", []],
  ["--json policy v", ["verify"]],
  ["show db ", []],
])("after `warden %s` it offers %j", async (line, expected) => {
  const { stdout } = await createSandbox(catalog).person(["completion", "bash", "--suggest"], {
    input: `${line.replaceAll(" ", "\n")}\n`,
  });
  expect(stdout.split("\n").filter(Boolean)).toEqual(expected);
});

const SESSIONS = {
  bash: 'eval "$(warden completion bash)"; COMP_WORDS=(warden show npm); COMP_CWORD=2; _warden; printf "%s\\n" "${COMPREPLY[@]}"',
  zsh: 'compdef() { :; }; compadd() { print -l ${(P)2}; }; eval "$(warden completion zsh)"; words=(warden show npm); CURRENT=3; _warden',
  fish: "warden completion fish | source; complete -C 'warden show npm'",
};

for (const [shell, session] of Object.entries(SESSIONS)) {
  test.skipIf(!onPath(shell))(`${shell} completes lane ids`, async () => {
    const box = createSandbox(catalog);
    box.install();
    expect((await box.run(shell, ["-c", session])).stdout).toBe("npm-publish\nnpm-read\n");
  });
}
