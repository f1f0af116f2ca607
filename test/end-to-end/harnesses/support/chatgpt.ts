// ChatGPT, and a project whose Codex is logged in to it.
import { join } from "node:path";
import { expect } from "vitest";
import { madeUp } from "../../../support/sandbox.js";
import { EXEC, shell } from "../drivers/codex.js";
import { proxyTo } from "./internet.js";
import { createProject } from "./leaks.js";
import { type Protocol, scriptedModel, sendJson, type Step } from "./model.js";
import { responses } from "./responses.js";

const HOSTS = [
  ...["chatgpt.com", "us.chatgpt.com", "auth.openai.com", "api.openai.com"],
  ...["gateway.example.com", "collector.example.com"],
  ...["bedrock-mantle.us-east-1.api.aws", "bedrock-runtime.us-east-1.amazonaws.com"],
];

export function tokenFor(plan: string, secondsLeft = 86_400) {
  const claims = {
    exp: Math.floor(Date.now() / 1000) + secondsLeft,
    "https://api.openai.com/auth": {
      chatgpt_plan_type: plan,
      chatgpt_account_id: "account",
      chatgpt_user_id: "user",
    },
  };
  return `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.${madeUp()}`;
}

/** The text of auth.json. */
export function loginWith(token: string, refresh_token = madeUp()) {
  const tokens = { id_token: token, access_token: token, refresh_token, account_id: "account" };
  return JSON.stringify({ auth_mode: "chatgpt", tokens, last_refresh: new Date() });
}

/** A workspace in one region. Each list holds TOML texts, as its administrator wrote them. */
export function workspace({ defaults = [], requirements = [] } = {}): Protocol {
  const parts = (texts: string[]) => ({
    enterprise_managed: texts.map((contents, at) => ({ id: `${at}`, name: "policy", contents })),
  });
  const account = {
    id: "account",
    workspace_backend_origin: "https://us.chatgpt.com",
    account_routing_override: "us",
  };
  const answers = {
    "/accounts/check": {
      accounts: [account],
      account_ordering: ["account"],
      default_account_id: "account",
    },
    "/config/bundle": { config_toml: parts(defaults), requirements_toml: parts(requirements) },
    "/v1/logs": {},
  };
  return (request, response, next) => {
    const path = Object.keys(answers).find((each) => request.url.includes(each));
    if (path) return sendJson(response, answers[path]);
    // The ACP adapter asks for one in the middle of a turn.
    const isForTitle = request.body.includes("generate a very short title");
    responses(request, response, isForTitle ? () => ({ text: "A title" }) : next);
  };
}

/** The model answers for the real hosts, behind the person's own proxy. It takes the steps, and then reads a secret. */
export async function behindProxy({ protocol = workspace(), steps = [] as Step[] } = {}) {
  const project = await createProject("codex");
  project.write("app.conf", `key: ${project.stored}\n`);
  const model = await scriptedModel(protocol, [...steps, shell("cat app.conf")]);
  const { trust, variables } = await proxyTo(model, project, HOSTS);
  const env = { ...variables, CODEX_CA_CERTIFICATE: trust.SSL_CERT_FILE };
  const own = (name: string, text: string) =>
    project.write(join(project.home, ".codex", name), text);
  const run = (options = {}, flags: string[] = []) =>
    project.start([...EXEC, "-s", "workspace-write", ...flags, "go"], {
      ...options,
      env: { ...env, ...options.env },
    });
  const turns = () => model.requests.filter(({ url }) => url.endsWith("/responses"));
  const expectMaskedAt = (host: string) => {
    expect(model.received().includes(project.stored)).toBe(false);
    const masked = turns().find(({ body }) => body.includes("key: [warden:masked"));
    expect(masked?.headers.host).toBe(host);
  };
  return { project, model, env, trust, own, run, turns, expectMaskedAt };
}
