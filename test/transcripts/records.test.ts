// What changes inside a record.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { createHome, jsonLines, MARKER, read } from "./support.js";

function claude() {
  const home = createHome("claude");
  const transcript = (text: string) => home.write(`.claude/projects/demo/${home.id}.jsonl`, text);
  /** Cleans these records, twice, and returns them. */
  const cleaned = async (...records: unknown[]) => {
    const file = transcript(jsonLines(...records));
    expect((await home.clean()).left).toEqual([]);
    expect((await home.clean()).cleaned).toEqual([]);
    return read(file)
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  };
  return { ...home, transcript, cleaned };
}

const privateKey = () =>
  generateKeyPairSync("rsa", { modulusLength: 1024 })
    .privateKey.export({ type: "pkcs8", format: "pem" })
    .toString();
const base64 = (content: string | Buffer) => Buffer.from(content).toString("base64");

test("only the value's bytes change", async () => {
  const { value, transcript, clean } = claude();
  const text = (shown: string) =>
    `{ "n": 1.50, "text" : "caf\\u00e9 é \\ud83d\\ude00\\/\\n${shown}\\t" }\r\n\n{"big":12345678901234567890}`;
  const file = transcript(text(`\\u0064${value.slice(1)}`));
  expect(await clean()).toEqual({ cleaned: [file], kept: [], left: [] });
  expect(read(file)).toBe(text(MARKER));
});

test("a password that is a plain word goes only after its name, and never from a label", async () => {
  const { learn, cleaned } = claude();
  learn("DB_PASSWORD", "postgres");
  const record = (shown: string) => ({
    type: "postgres",
    text: `for postgres, use\n2: DB_PASSWORD="${shown}"`,
  });
  expect(await cleaned(record("postgres"))).toEqual([record("[warden:masked DB_PASSWORD]")]);
});

test("what only the detector finds goes too, also from earlier records where nothing explains it", async () => {
  const { cleaned } = claude();
  const unknown = `${randomBytes(16).toString("hex")}`;
  const filler = { text: "word ".repeat(300_000) };
  const records = await cleaned(
    { text: `see ${unknown}` },
    filler,
    { text: `SERVICE_TOKEN=${unknown}` },
    { text: "DB_PASSWORD=marmalade" },
  );
  expect(records.toSpliced(1, 1).map(({ text }) => text)).toEqual([
    "see [warden:masked SERVICE_TOKEN]",
    "SERVICE_TOKEN=[warden:masked SERVICE_TOKEN]",
    "DB_PASSWORD=[warden:masked DB_PASSWORD]",
  ]);
});

test("a private key goes from a text, and from the lines of a diff", async () => {
  const first = privateKey();
  const second = privateKey();
  const lines = second.split("\n").map((line) => `+${line}`);
  const records = await claude().cleaned({ text: first }, { lines }, { patch: lines.join("\n") });
  for (const masked of [records[1].lines, records[2].patch.split("\n")])
    expect(masked.map(([sign]) => sign)).toEqual(lines.map(() => "+"));
  for (const line of (first + second).match(/^[\w+/=]{8,}$/gm))
    expect(JSON.stringify(records)).not.toContain(line);
});

test("a value goes from pieces that each hold too little of it to be known", async () => {
  const { value, cleaned } = claude();
  const deltas = `is ${value} ok`.match(/.{1,4}/g);
  const terminal = [deltas.map((text) => ({ text, bold: false }))];
  const [record] = await cleaned({ deltas, resultDisplay: terminal, output: value });
  for (const pieces of [record.deltas, record.resultDisplay[0].map(({ text }) => text)])
    expect(pieces.join("").replaceAll(MARKER, "")).toBe("is  ok");
});

test("signed fields and ids stay, and are named, but a tool's own fields are masked", async () => {
  const { value, learn, transcript, clean } = claude();
  learn("CARD_PIN", "4829173650192837");
  const fixed = {
    thinking: value,
    signature: value,
    encrypted_content: value,
    tool_use_id: value,
    part: { type: "reasoning", text: value },
  };
  const file = transcript(
    jsonLines({ ...fixed, input: { secret_id: value, [value]: 4829173650192837 } }),
  );
  expect((await clean()).kept).toEqual([file]);
  expect(JSON.parse(read(file))).toEqual({
    ...fixed,
    input: { secret_id: MARKER, [MARKER]: "[warden:masked CARD_PIN]" },
  });
});

test("an attachment stays base64, and an image stays whole", async () => {
  const { value, transcript, clean } = claude();
  const image = {
    media_type: "image/png",
    data: base64(Buffer.from(`\x89PNG ${value}`, "latin1")),
  };
  const file = transcript(
    jsonLines({ url: `data:text/plain;base64,${base64(`a ${value} b`)}`, image }),
  );
  expect((await clean()).kept).toEqual([file]);
  const record = JSON.parse(read(file));
  expect(record.image).toEqual(image);
  expect(record.url).toBe(`data:text/plain;base64,${base64("a xWARDENxxWARDENxxWARDENxx b")}`);
});

test("a line that a kill cut short loses its value and nothing else", async () => {
  const { value, transcript, clean } = claude();
  const file = transcript(`{"a":1}\n{"text":"${value} and`);
  await clean();
  expect(read(file)).toBe('{"a":1}\n{"text":"xWARDENxxWARDENxxWARDENxx and');
});

test("long files and long lines keep every record", async () => {
  const { value, cleaned } = claude();
  const records = (shown: string) =>
    Array.from({ length: 600 }, (_, at) => ({
      text:
        "word ".repeat(at === 400 ? 500_000 : at * 2) + (at > 350 && at % 50 === 0 ? shown : ""),
    }));
  expect(JSON.stringify(await cleaned(...records(value))) === JSON.stringify(records(MARKER))).toBe(
    true,
  );
});

test("a private key goes from a long output, wherever the output is cut for reading", async () => {
  const { id, write, clean } = claude();
  const key = privateKey();
  const file = write(
    `.claude/projects/demo/${id}/tool-results/a.txt`,
    "1234567\n".repeat(65_500) + key,
  );
  await clean();
  for (const line of key.match(/^[\w+/=]{8,}$/gm)) expect(read(file).includes(line)).toBe(false);
});

describe("Codex's lines keep their length", () => {
  test.each([
    ["Zq7-Lm2x-Vb9k-Tr4w-Hs6d-Pn3c", MARKER],
    ["Zq7-Lm2x-Vb9k-Tr4w", "[warden:masked]"],
    ["Zq7-Lm2x-V", "xWARDENx"],
    ["Zq7-Lm2", "*******"],
  ])("%s becomes %s", async (value, shown) => {
    const { id, learn, write, clean } = createHome("codex");
    learn("API_KEY", value);
    const text = jsonLines({ output: `API_KEY=${value}\n` }, { next: 1 });
    const file = write(`.codex/sessions/2027/01/02/rollout-2027-01-02T09-30-00-${id}.jsonl`, text);
    await clean();
    const lines = read(file).split("\n");
    expect(lines.map(({ length }) => length)).toEqual(text.split("\n").map(({ length }) => length));
    expect(JSON.parse(lines[0])).toEqual({ output: `API_KEY=${shown}\n` });
    expect((await clean()).cleaned).toEqual([]);
  });
});

test("Gemini keeps what a rewind writes back", async () => {
  const { id, value, write, clean } = createHome("gemini");
  const record = (shown: string) => ({
    resultDisplay: { fileDiff: shown, originalContent: value, newContent: value },
  });
  const file = write(
    `.gemini/tmp/demo/chats/session-2027-01-02T09-30-${id.slice(0, 8)}.jsonl`,
    jsonLines(record(value)),
  );
  expect(await clean()).toEqual({ cleaned: [file], kept: [file], left: [] });
  expect(read(file)).toBe(jsonLines(record(MARKER)));
});

test("Copilot's YAML and JSON documents stay valid", async () => {
  const { id, value, write, clean } = createHome("copilot");
  const yaml = write(
    `.copilot/session-state/${id}/workspace.yaml`,
    `name: ${value} is it\nforks: 0\n`,
  );
  const index = (shown: string) => JSON.stringify({ snapshots: [{ userMessage: shown }] }, null, 2);
  const json = write(`.copilot/session-state/${id}/rewind-file-snapshots/index.json`, index(value));
  await clean();
  expect(parse(read(yaml))).toEqual({
    name: expect.stringMatching(/^xWARDENx\w+ is it$/),
    forks: 0,
  });
  expect(read(json)).toBe(index(MARKER));
});
