import { trimSlashes } from "../../text/text.js";
import { STORE_TOKEN } from "./environment.js";
import { readOptions } from "./options.js";
import { leaksRead } from "./printers.js";
import { type Invocation, type Program, programTable } from "./program.js";
import { concat, leaksOf, unknown, UNKNOWN, type Value } from "./value.js";

const ANSWERS_WITH_TOKEN =
  /^auth\/token\/(lookup|lookup-self|create|create-orphan|renew|renew-self)(\/|$)|^auth\/.*\/login(\/|$)/;

/** The forms of the line that has the token in a token's description. A filter that drops them all is safe. */
const TOKEN_LINES = ["id hvs.x", "token s.x", '"id": "hvs.x"', '"client_token": "s.x"'];
const DESCRIBED_TOKEN = {
  ...STORE_TOKEN,
  lines: TOKEN_LINES.map((text) => ({ text, isSecret: true })),
};

/** A request that returns the token, an unwrapped secret, or perhaps a lane's. */
function storeRequest(
  { program, shell }: Invocation,
  path: string,
  { reads = true, certain = true } = {},
): Value {
  if (certain && ANSWERS_WITH_TOKEN.test(path)) return unknown([STORE_TOKEN]);
  const style = reads ? "api" : "write";
  if (path === "sys/wrapping/unwrap") shell.findings.push({ kind: "unwrap", program });
  else shell.findings.push({ kind: "store-read", program, style, path, certain });
  return unknown();
}

const CLI_VALUE_OPTIONS =
  "address agent-address ca-cert ca-path client-cert client-key field format header method mfa mount " +
  "namespace ns path tls-server-name version wrap-ttl";

const storeCli: Program = (call) => {
  const { program, shell } = call;
  const { operands, has, texts } = readOptions(call.args, CLI_VALUE_OPTIONS, { oneDash: true });
  if (has("h help output-curl-string output-policy")) return unknown();
  const [action = "", first = UNKNOWN, second = UNKNOWN] = operands.map(({ text }) =>
    trimSlashes(text),
  );
  const field = texts("field").at(-1);
  const unlessOtherField = (output: Value): Value =>
    field === undefined || /^(id|token|client_token|\0)$/.test(field) ? output : unknown();
  if (action === "read" || action === "write")
    return unlessOtherField(storeRequest(call, first, { reads: action === "read" }));
  if (action === "unwrap") return storeRequest(call, "sys/wrapping/unwrap");
  if (action === "kv" && first === "get") {
    const path = [...texts("mount").map(trimSlashes), second].join("/");
    shell.findings.push({ kind: "store-read", program, style: "kv", path, certain: true });
  }
  if (action === "print" && first === "token") return unknown([STORE_TOKEN]);
  const describesToken =
    (action === "login" && !has("no-print")) ||
    (action === "token" && /^(lookup|create|renew)$/.test(first) && !has("accessor"));
  if (!describesToken) return unknown();
  return unlessOtherField(unknown([field === undefined ? DESCRIBED_TOKEN : STORE_TOKEN]));
};

const HTTP_VALUE_OPTIONS =
  "H header X request d data data-raw data-binary json o output u user A w e";
const STORE_HOST = /^(\w+:\/\/)?((open)?bao|vault)\b|:8200$/;

const httpClient: Program = (call) => {
  const { operands, has, values } = readOptions(call.args, HTTP_VALUE_OPTIONS);
  const sent = leaksOf(call.args);
  const hasToken =
    sent.some(({ rule }) => rule === "store-token" || rule === "token-file") ||
    call.args.some(({ text }) => /x-(vault|bao)-/i.test(text));
  const lists = concat(values("X request")).text.toUpperCase() === "LIST";
  const outputs = [...operands, ...values("url")].map((url) => {
    if (url.text.startsWith("file://"))
      return unknown(leaksRead(call, [{ ...url, text: url.text.slice(7) }]));
    const [, host = "", path, query = ""] = /^(\S*?)\/v1\/([^?#]*)(.*)/.exec(url.text) ?? [];
    // With the token sent, a URL that is all unknown may be anything.
    if (path === undefined)
      return hasToken && url.text.endsWith(UNKNOWN) ? storeRequest(call, UNKNOWN) : unknown();
    const certain = hasToken || STORE_HOST.test(host) || /^(secret|kv)\/data\//.test(path);
    if (lists || /list=true/.test(query) || !(certain || /\/(data|creds)\//.test(path)))
      return unknown();
    return storeRequest(call, decodePath(path), { certain });
  });
  if (has("v verbose trace trace-ascii debug")) call.shell.print(sent);
  const savesToFile =
    call.program === "curl" && has("o output") && values("o output")[0]?.text !== "-";
  return savesToFile ? unknown() : concat(outputs);
};

function decodePath(path: string): string {
  return path.replace(/%([0-7][0-9a-f])/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
}

export const STORE_CLIENTS = programTable({
  "bao vault": storeCli,
  "curl wget http https xh": httpClient,
});
