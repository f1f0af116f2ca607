import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RequestMasker } from "../../../src/mask/request/request-masker.js";
import { WardenError } from "../../../src/model/errors.js";
import { Secret } from "../../../src/model/secret.js";
import { letters, printed } from "../support.js";

const VALUE = letters(32, "value");
const LATER = letters(32, "later");
const TOKEN = `ghp_${letters(36, "token")}`;
const MARKER = "[warden:masked KEY]";

const named = (value: string, name = "KEY") => [{ name, secret: new Secret(value) }];
const base64 = (text: string) => Buffer.from(text).toString("base64");
const user = (content: unknown) => ({ role: "user", content });
const assistant = (content: unknown) => ({ role: "assistant", content });

function knowing(...values: string[]) {
  const masker = new RequestMasker();
  masker.learn(values.flatMap((value) => named(value)));
  return masker;
}

const sent = (masker: RequestMasker, body: unknown) =>
  JSON.parse(masker.mask(Buffer.from(JSON.stringify(body))).toString());
const shown = (masker: RequestMasker, text: string) =>
  sent(masker, { messages: [user(text)] }).messages[0].content;

/** `data` stands wherever a value is masked, and `own` wherever it is exempt. */
const REQUESTS = {
  Messages: (data, own) => ({
    model: own,
    system: [{ type: "text", text: data }],
    tools: [
      { name: own, description: data, input_schema: { properties: { id: { default: data } } } },
    ],
    messages: [
      assistant([
        { type: "thinking", thinking: own, signature: own },
        { type: "tool_use", id: own, name: own, input: { command: data } },
        { type: "text", text: data, citations: [{ encrypted_index: own }] },
      ]),
      user([{ type: "tool_result", tool_use_id: own, content: [{ type: "text", text: data }] }]),
      user([{ type: "document", source: { type: "text", media_type: "text/plain", data } }]),
    ],
    unheard_of: { id: data },
    context_management: { edits: [{ type: "compact_20260112", instructions: data }] },
    mcp_servers: [{ type: "url", name: own, authorization_token: own }],
  }),
  Responses: (data, own) => ({
    instructions: data,
    input: [
      {
        type: "reasoning",
        encrypted_content: own,
        content: [{ type: "reasoning_text", text: own }],
      },
      { type: "function_call", call_id: own, arguments: data },
      { type: "mcp_call", id: own, arguments: data, output: data },
      { type: "function_call_output", call_id: own, output: data },
      { type: "function_call_output", output: { id: data, name: data, signature: data } },
    ],
  }),
  "Chat Completions": (data, own) => ({
    tools: [{ type: "function", function: { name: own, description: data } }],
    messages: [
      {
        role: "assistant",
        content: data,
        reasoning_opaque: own,
        tool_calls: [{ id: own, function: { arguments: data } }],
      },
      { role: "tool", tool_call_id: own, content: data },
    ],
  }),
  "Code Assist": (data, own) => ({
    project: own,
    request: {
      systemInstruction: { parts: [{ text: data }] },
      contents: [
        {
          role: "model",
          parts: [
            { text: own, thought: true },
            { functionCall: { args: { a: data } }, thoughtSignature: own },
          ],
        },
        {
          role: "user",
          parts: [
            {
              functionResponse: {
                id: own,
                name: own,
                response: { id: data, [data]: 1, messages: [{ role: "assistant", name: data }] },
              },
            },
          ],
        },
      ],
    },
  }),
};

describe("what is masked", () => {
  test.each(Object.entries(REQUESTS))(
    "%s: all but the protocol and the model's thinking",
    (_, request) => {
      expect(sent(knowing(VALUE), request(VALUE, VALUE))).toEqual(request(MARKER, VALUE));
    },
  );

  test("a word that is also a keyword changes no keyword", () => {
    const schema = {
      type: "object",
      properties: { command: { type: "string" } },
      required: ["command"],
    };
    const body = {
      tools: [{ input_schema: schema }],
      messages: [user([{ type: "text", text: "hi" }])],
    };
    expect(sent(knowing("object", "command", "text", "string", "content"), body)).toEqual(body);
  });

  test("every other byte stays", () => {
    const body = (value: string) =>
      `{ "input" :\n"\\u00e9\\/\\ud83d\\ude00\\ud800é ${value}\\n", "n": 1.0e0 }`;
    const escaped = `\\u00${VALUE.charCodeAt(0).toString(16)}${VALUE.slice(1)}`;
    expect(
      knowing(VALUE)
        .mask(Buffer.from(body(escaped)))
        .toString(),
    ).toBe(body(MARKER));
  });

  test("a number becomes a string, in JSON inside a string too", () => {
    const masker = knowing("48213977");
    expect(sent(masker, { extra: { pin: 48213977 } })).toEqual({ extra: { pin: MARKER } });
    expect(JSON.parse(shown(masker, '{"pin":48213977}'))).toEqual({ pin: MARKER });
  });

  test("a value is found anywhere in a long string, and a long value in full", () => {
    for (const before of [131_050, 131_072, 400_000])
      expect(shown(knowing(VALUE), ".".repeat(before) + VALUE).slice(before)).toBe(MARKER);
    const long = letters(300_000, "long");
    expect(shown(knowing(long), `a ${long.slice(-40)} b`)).toBe(`a ${MARKER} b`);
  });

  test.each([
    ["postgres", "postgres\nis running", "KEY=postgres"],
    ["ab", "ab initio", "KEY=ab"],
    ["my-password-4821", "enter a password", "is my-password-4821"],
    [`sk-ant-api03-${VALUE}`, "keys begin with sk-ant-api03-", VALUE],
    [`mongodb://app:${VALUE}@db/?w=majority`, "a majority", VALUE],
    ["postgres://shop:shop@db/shop", "cd shop", "postgres://shop:shop@db"],
  ])("%s spares ordinary text", (value, spared, masked) => {
    expect(shown(knowing(value), spared)).toBe(spared);
    expect(shown(knowing(value), masked)).toContain(MARKER);
  });

  test.each(["cat", "xxd", "od -x", "od -b", "od -An -tu1", "xxd -i", "base64", "base64 | base64"])(
    "one of 600 values is masked through %s",
    (command) => {
      const masker = knowing(
        VALUE,
        ...Array.from({ length: 600 }, (_, at) => letters(20, `${at}`)),
      );
      const text = printed(`printf %s "$S" | ${command}`, VALUE).toString();
      expect(shown(masker, text)).toContain(MARKER);
      expect(shown(masker, text)).toBe(shown(knowing(VALUE), text));
    },
  );

  test("other text", () => {
    expect(knowing(VALUE).maskText(`/v1/é?key=${VALUE}`)).toBe(`/v1/é?key=${MARKER}`);
  });
});

describe("attachments", () => {
  const text = expect.stringContaining(MARKER);
  const url = (data: string) => `data:image/png;base64,${data}`;
  test.each([
    [(data) => ({ type: "image", source: { type: "base64", data } }), { type: "text", text }],
    [(data) => ({ type: "image_url", image_url: { url: url(data) } }), { type: "text", text }],
    [(data) => ({ type: "input_image", image_url: url(data) }), { type: "input_text", text }],
    [(data) => ({ type: "input_file", file_data: url(data) }), { type: "input_text", text }],
    [(data) => ({ inlineData: { mimeType: "image/png", data } }), { text }],
  ])("one with a match is replaced whole, and another is untouched (%#)", (block, standIn) => {
    const clean = block(base64(letters(500, "picture")));
    const body = (blocks) =>
      "inlineData" in clean ? { contents: [{ parts: blocks }] } : { input: [user(blocks)] };
    expect(sent(knowing(VALUE), body([block(base64(`a ${VALUE} b`)), clean]))).toEqual(
      body([standIn, clean]),
    );
  });
});

describe("formats", () => {
  const keyOf = (type, options = {}) =>
    generateKeyPairSync(type, options).privateKey.export({
      type: "pkcs8",
      format: "pem",
    }) as string;
  const prefixed = (prefix: (line: number) => string) => (key: string) =>
    key.replace(/^(?=.)/gm, (_, at) => prefix(key.slice(0, at).split("\n").length));

  test("a token is learned, so its encodings and pieces are masked", () => {
    const masker = knowing();
    expect(shown(masker, JSON.stringify(`a\n${TOKEN}`))).toBe('"a\\n[warden:masked GitHub token]"');
    expect(shown(masker, TOKEN.slice(10, 30))).toBe("[warden:masked GitHub token]");
    expect(shown(masker, base64(TOKEN))).toMatch(/^\[warden:masked GitHub token\]=*$/);
  });

  test.each([
    ["as it is", (key: string) => key],
    ["with numbers", prefixed((line) => `${String(line).padStart(6)}\t`)],
    ["with arrows", prefixed((line) => `  ${line}→`)],
    ["from grep", prefixed((line) => `config/keys/server.pem:${line}:`)],
    ["in JSON", (key: string) => JSON.stringify({ key })],
    ["on one line", (key: string) => key.replaceAll("\n", " ")],
    ["with CRLF", (key: string) => key.replaceAll("\n", "\r\n")],
  ])("a private key %s", (_, print) => {
    for (const key of [
      keyOf("rsa", { modulusLength: 1024 }),
      keyOf("ec", { namedCurve: "P-384" }),
    ]) {
      const output = shown(knowing(), print(key));
      for (const line of key.split("\n").slice(1, -2)) expect(output).not.toContain(line.slice(-8));
      expect(output).toContain("-----END PRIVATE KEY-----");
    }
  });

  test.each([
    "AKIAIOSFODNN7EXAMPLE",
    `ghp_${"x".repeat(36)}`,
    "postgres://user:password@host and https://${user}:${pass}@host",
    'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parsePrivateKeyFromPemEncodedString(pem);',
    "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxMjM0NTY3ODkwIiwibmFtZSI6IkpvaG4gRG9lIiwiaWF0IjoxNTE2MjM5MDIyfQ.SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c",
  ])("an example passes: %s", (text) => {
    expect(shown(knowing(), text)).toBe(text);
  });

  test("a placeholder is no token, while a part of it can be one", () => {
    const masker = knowing();
    masker.sparePlaceholder(TOKEN);
    expect(shown(masker, `KEY=${TOKEN}`)).toBe(`KEY=${TOKEN}`);
    expect(shown(masker, `mysql://root:${TOKEN.slice(-20)}@db/x`)).toContain("warden:masked");
  });

  test("a passed value is masked neither by value nor by format, nor for what it shares with another", () => {
    const sibling = TOKEN.slice(0, 20) + VALUE;
    const masker = knowing(TOKEN, sibling);
    expect(shown(masker, TOKEN)).toBe(MARKER);
    masker.pass(new Secret(TOKEN));
    masker.learn(named(TOKEN));
    expect(shown(masker, `${TOKEN} ${sibling}`)).toBe(`${TOKEN} ${MARKER}`);
  });
});

describe("earlier turns", () => {
  test("stay as they were sent, wherever cache_control is, while a new turn with the same text is masked", () => {
    const masker = knowing(VALUE);
    const text = `${VALUE} ${LATER}`;
    sent(masker, {
      messages: [user([{ type: "text", text, cache_control: { type: "ephemeral" } }])],
    });
    masker.learn(named(LATER, "LATER"));
    const { messages } = sent(masker, { messages: [user(text), assistant("ok"), user(text)] });
    expect(messages[0].content).toBe(`${MARKER} ${LATER}`);
    expect(messages[2].content).toBe(`${MARKER} [warden:masked LATER]`);
    expect(Object.fromEntries(masker.counts)).toEqual({ KEY: 2, LATER: 1 });
  });

  test("are not counted again when one before them is shortened", () => {
    const masker = knowing(VALUE);
    for (const first of ["long", "[cleared]"])
      sent(masker, { messages: [user(first), user(VALUE)] });
    expect(masker.counts.get("KEY")).toBe(1);
  });

  test("whatever the text, the JSON is valid, no secret shows and they keep their bytes", () => {
    const noise = fc.string({ unit: fc.constantFrom(...'"\\\n{}:, aé😀%u0', "\ud800") });
    const turn = fc.tuple(
      noise,
      noise,
      fc.constantFrom(String, JSON.stringify, base64, encodeURIComponent),
    );
    const property = fc.property(fc.array(turn, { minLength: 1, maxLength: 5 }), (turns) => {
      const masker = knowing();
      const messages: unknown[] = [];
      let earlier = "";
      for (const [at, [before, after, encode]] of turns.entries()) {
        const [now, next] = [at, at + 1].map(
          (each) => `${letters(14, `a${each}`)}"é${letters(14, `b${each}`)}`,
        );
        masker.learn(named(now));
        messages.push(assistant("go on"), user(`${before} ${encode(now)} ${after} ${next}`));
        const output = masker.mask(Buffer.from(JSON.stringify({ messages }))).toString();
        expect(JSON.parse(output).messages.at(-1).content).not.toContain(encode(now).slice(2, 14));
        expect(output.startsWith(earlier)).toBe(true);
        earlier = output.slice(0, -2);
      }
    });
    fc.assert(property, { seed: 13, numRuns: 60 });
  });
});

test.each([
  ["cut short", `{"a":"${VALUE}`],
  ["a trailing comma", `["${VALUE}",]`],
  ["text after the end", `{} ${VALUE}`],
  ["a bad escape", `"\\x${VALUE}"`],
  ["a raw line break", `"\n${VALUE}"`],
  ["nothing", ""],
  ["deep nesting", "[".repeat(513) + "]".repeat(513)],
  ["not UTF-8", Buffer.from([0x22, 0xff, 0x22])],
])("a body that cannot be read is refused, and not quoted: %s", (_, body) => {
  const mask = () => knowing().mask(Buffer.from(body));
  expect(mask).toThrow(WardenError);
  expect(mask).not.toThrow(VALUE);
});

describe("a value from no known source", () => {
  test.each([
    ["      RABBITMQ_DEFAULT_PASS: #", "Rb7mQ2xL9vK4", "RABBITMQ_DEFAULT_PASS"],
    ["export DATADOG_API_KEY=#", "9f3b7c1e5a2d4f6081b3c5d7e9f0a2b4", "DATADOG_API_KEY"],
    ["secret_key_base: #", "Ry5tK8mZ2qW9xL4vB7nC", "secret_key_base"],
    ['{"accessToken":"#"}', LATER, "accessToken"],
  ])("is masked in %s, where it is random and named as a secret", (line, value, name) => {
    expect(shown(knowing(), line.replace("#", value))).toBe(
      line.replace("#", `[warden:masked ${name}]`),
    );
  });

  test.each([
    "const password = base64EncodedPassword;",
    "token: process.env.S3_V2_TOKEN_2",
    `{"NextToken":"${LATER}"}`,
    "API_KEY=xWARDENxxWARDENxxWARDENx",
  ])("is not in %s", (line) => {
    expect(shown(knowing(), line)).toBe(line);
  });
});

test("a public key stays readable when its private key is known", () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const open = publicKey.export({ type: "spki", format: "pem" });
  const secret = privateKey.export({ type: "pkcs8", format: "pem" });
  expect(shown(knowing(secret), open)).toBe(open);
  expect(shown(knowing(secret), secret)).toContain(MARKER);
});
