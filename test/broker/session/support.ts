import { mkdirSync } from "node:fs";
import { stringify } from "yaml";
import { madeUp } from "../../support/sandbox.js";
import { filteredSession } from "../../session/support.js";

export const lane = (id: string, more = {}) => ({ id, path: id, env: { KEY: "key" }, ...more });

/** Another project in the sandbox. Without a catalog it is an empty folder. */
export function projectIn(box, name: string, catalog?: object) {
  const cwd = `${box.root}/${name}`;
  mkdirSync(cwd, { recursive: true });
  const write = (file: string, text: string) => box.write(`${cwd}/${file}`, text);
  const setCatalog = (content: object) =>
    write("catalog.yaml", stringify({ version: 1, store: "local", ...content }));
  const person = (args: string[], options = {}) => box.person(args, { cwd, ...options });
  const put = async (id: string) => {
    const input = madeUp();
    const result = await person(["put", id, "--raw", "--message", "set up by a test"], { input });
    if (result.exitCode !== 0) throw new Error(`put failed: ${result.stderr}`);
    return input;
  };
  if (catalog) setCatalog(catalog);
  return { cwd, write, setCatalog, person, put };
}

/** A session whose harness serves several folders. `prompt` and `tool` give the hook's answer. */
export async function editorSession(box, options = {}) {
  const session = await filteredSession(box, options);
  const report = async (event: object, variables = "") =>
    (await session.inside(`${variables} warden hook claude`, JSON.stringify(event))).stdout;
  const prompt = ({ cwd }, variables = "") =>
    report({ hook_event_name: "UserPromptSubmit", prompt: "hello", cwd }, variables);
  const tool = ({ cwd }) =>
    report({
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command: "ls" },
      cwd,
    });
  const run = ({ cwd }, script: string) => session.inside(`cd ${cwd}; ${script}`);
  /** The exit status of each warden command. */
  const statuses = async (project, ...commands: string[]) => {
    const script = commands.map((each) => `warden ${each} >/dev/null; echo $?`).join(";");
    return (await run(project, script)).stdout.trim().split("\n").map(Number);
  };
  return { ...session, prompt, tool, run, statuses };
}
