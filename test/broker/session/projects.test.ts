import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { SessionProjects } from "../../../src/broker/session/projects.js";
import { EXIT } from "../../../src/model/errors.js";
import { findFolders } from "../../../src/os/folders.js";
import { MOST_PROJECTS } from "../../../src/rules/projects.js";
import { describeIsolated } from "../../session/support.js";
import { mockServer } from "../../support/mock-server.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { editorSession, lane, projectIn } from "./support.js";

const USE = "access api --exec true";
const BOTH_MASKED = "[warden:masked KEY] [warden:masked SHOP_KEY]";

/** An approved project, and a text with a value that it stored and one from its files. */
async function shopIn(box, name = "shop") {
  const shop = projectIn(box, name, { project: "shop-1", lanes: [lane("api")] });
  const inFile = madeUp();
  shop.write("apps/web/.env", `SHOP_KEY=${inFile}\n`);
  const [stored] = await Promise.all([shop.put("api"), shop.person(["session"])]);
  return { ...shop, values: `${stored} ${inFile}` };
}

test("a tool call has another project masked, and only a person's prompt has it served", async () => {
  const box = createSandbox({ lanes: [] });
  const shop = await shopIn(box);
  const { tool, prompt, statuses, seen } = await editorSession(box);
  expect(await seen(`before ${shop.values}`)).toContain(shop.values);
  await tool(shop);
  expect(await seen(shop.values)).toBe(BOTH_MASKED);
  await prompt(shop, "WARDEN_NESTED_PINS={}");
  expect(await statuses(shop, USE)).toEqual([EXIT.refused]);
  expect(await prompt(shop)).toBe("");
  expect(await statuses(shop, USE)).toEqual([0]);
  expect(await statuses({ cwd: box.project }, USE)).toEqual([EXIT.catalog]);
});

test("a project whose path a call names is masked, with a session and by the hook alone", async () => {
  const box = createSandbox({ lanes: [] });
  const shop = await shopIn(box);
  const call = { tool_name: "Bash", tool_input: { command: "cd ../shop; node boom.js" } };
  const after = { ...call, hook_event_name: "PostToolUse", tool_response: { stdout: shop.values } };
  const { stdout } = await box.agent(["hook", "claude"], { input: JSON.stringify(after) });
  expect(stdout).toContain(BOTH_MASKED);

  const { inside, seen } = await editorSession(box);
  await inside("warden hook claude", JSON.stringify(call));
  expect(await seen(shop.values)).toBe(BOTH_MASKED);
});

test("with the hook alone, one broken catalog uncovers no other project's values", async () => {
  const box = createSandbox();
  box.write("catalog.yaml", "lanes: [");
  const shop = await shopIn(box);
  const event = {
    hook_event_name: "PostToolUse",
    tool_name: "Bash",
    tool_input: { command: "cd ../shop; node boom.js" },
    tool_response: { stdout: shop.values },
  };
  const { stdout } = await box.agent(["hook", "claude"], { input: JSON.stringify(event) });
  expect(stdout).toContain(BOTH_MASKED);
});

test("a session in the home folder reads a project below it to its depths", async () => {
  const box = createSandbox();
  const shop = await shopIn(box, "home/code/shop");
  const person = (args, options) => box.person(args, { ...options, cwd: box.home });
  const { prompt, seen } = await editorSession({ ...box, person });
  expect(await seen(`before ${shop.values}`)).toContain(shop.values);
  await prompt(shop);
  const later = madeUp();
  shop.write("apps/new/.env", `LATER=${later}\n`);
  expect(await seen(`${shop.values} ${later}`)).toBe(`${BOTH_MASKED} [warden:masked LATER]`);
});

test("an edit keeps its value in a project that was followed, and not in the home folder", async () => {
  const box = createSandbox();
  const shop = projectIn(box, "shop");
  const value = madeUp();
  for (const folder of [shop.cwd, box.home]) box.write(`${folder}/.env`, `KEY=${value}\n`);
  // The model's reply is an edit of the file that the request names.
  const provider = await mockServer(async (request, response) => {
    const file_path = JSON.parse(await text(request)).messages[0].content;
    const old_string = "KEY=[warden:masked KEY]";
    const input = { file_path, old_string, new_string: `${old_string}\nPORT=1` };
    const content = [{ type: "tool_use", id: "toolu_1", name: "Edit", input }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ type: "message", content }));
  });
  const { tool, env } = await editorSession(box, { env: { ANTHROPIC_BASE_URL: provider.address } });
  const editIn = async (folder: string) => {
    const body = JSON.stringify({ messages: [{ role: "user", content: `${folder}/.env` }] });
    return (await fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", body })).text();
  };
  await tool({ cwd: box.home });
  expect(await editIn(box.home)).not.toContain(value);
  expect(await editIn(shop.cwd)).not.toContain(value);
  await tool(shop);
  expect(await editIn(shop.cwd)).toContain(`KEY=${value}\\nPORT=1`);
});

describeIsolated("with --isolate", () => {
  test("another project is masked, and no prompt has it served", async () => {
    const box = createSandbox({ lanes: [] });
    const shop = await shopIn(box);
    const { prompt, statuses, seen } = await editorSession(box, { flags: ["--isolate"] });
    await prompt(shop);
    expect(await seen(shop.values)).toBe(BOTH_MASKED);
    expect(await statuses(shop, USE)).toEqual([EXIT.refused]);
  });
});

test("past the limit a prompt stops, and tool calls never use up a person's share", async () => {
  const box = createSandbox();
  const covered = [];
  const projects = new SessionProjects(
    { env: box.env, folders: findFolders(box.env), buildCache: box.temp, cwd: () => box.project },
    { catalogFile: box.path("catalog.yaml"), route: { cover: (top) => covered.push(top) } },
  );
  const reasonFor = async (name: string, isPrompt: boolean) =>
    (await projects.follow({ folder: projectIn(box, name).cwd, isPrompt })).reason;
  for (let n = 0; n <= MOST_PROJECTS; n++) expect(await reasonFor(`t${n}`, false)).toBeUndefined();
  for (let n = 0; n < MOST_PROJECTS; n++) expect(await reasonFor(`p${n}`, true)).toBeUndefined();
  expect(await reasonFor("one-more", true)).toContain(`limit of ${MOST_PROJECTS}`);
  expect(await reasonFor("p0/src", true)).toBeUndefined();
  expect(covered).toHaveLength(2 * MOST_PROJECTS);
});
