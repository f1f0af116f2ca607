import { parseEnv } from "node:util";
import { parse } from "dotenv";
import fc from "fast-check";
import { expect, test } from "vitest";

import { movedComment, readDotenv } from "../../../src/catalog/dotenv/parse.js";
import { editsToRestore } from "../../../src/catalog/dotenv/restore.js";
import { splitFiles } from "../../../src/catalog/dotenv/split.js";
import { Secret } from "../../../src/model/secret.js";
import { applySplices } from "../../../src/yaml/apply-splices.js";

const NO_CHOICES = { secret: [], public: [], earlier: [] };

function split(texts, choices = {}) {
  const files = Object.entries(texts).map(([path, text]) => ({
    paths: [path],
    statements: readDotenv(text),
  }));
  return splitFiles(files, { ...NO_CHOICES, ...choices });
}

/** What `import --remove` makes of one file. */
function moveOut(text, choices) {
  const [{ moves, skipped, stays }] = split({ ".env": text }, choices);
  const edits = moves.map(({ from, to, name, style }) => ({
    from,
    to,
    text: movedComment(name, "env", style),
  }));
  const values = Object.fromEntries(moves.map(({ name, value }) => [name, value.reveal()]));
  return { values, left: applySplices(text, edits), skipped, stays };
}

function restore(text, values, warn = () => undefined) {
  const named = Object.entries(values).map(([name, value]) => ({
    name,
    secret: new Secret(value),
  }));
  return applySplices(text, editsToRestore(".env", text, named, warn));
}

const FILE = `# comment
A=pl41n-x9
export B='it is # 5$' # why

C="two
D=lines"
PORT=3000
E="a\\nb"
F=x=y # note
G=\${A}/api
H='{"a":"b\\n"}'
`;
const VALUES = {
  A: "pl41n-x9",
  B: "it is # 5$",
  C: "two\nD=lines",
  E: "a\nb",
  F: "x=y",
  H: '{"a":"b\\n"}',
};

test.each([FILE, FILE.replaceAll("\n", "\r\n"), FILE.trimEnd()])(
  "secrets go out, and come back to the byte (%#)",
  (text) => {
    const { values, left, stays } = moveOut(text, { secret: Object.keys(VALUES) });
    expect([values, stays]).toEqual([VALUES, ["PORT", "G"]]);
    expect(left).toContain("# export 'B' is in warden (lane env) # why");
    expect(parse(left)).toEqual({ PORT: "3000", G: "${A}/api" });
    expect(restore(left, values)).toBe(text);
  },
);

test.each([
  ["PATH=/bin", "PATH", /forbidden/],
  ["a.b=c", "a.b", /name/],
  ["A: s3cr3t", "A", /with =/],
  ["A=pass#word", "A", /comment/],
  ['A="open', "A", /quote/],
  ['A="say \\"hi\\""', "A", /backslashes/],
  ['A="C:\\new\\dir"', "A", /backslashes/],
  ['A="a\\tb"', "A", /backslashes/],
  ["A='a\\\\b'", "A", /backslashes/],
  ["A=one\\\ntwo", "A", /several lines/],
  ["A=-----BEGIN KEY-----\nMIIBOgIBAAJBAK\nc2Vj==\n-----END KEY-----", "A", /several lines/],
  ["A=ghp_Zq81kfLw02Zq81kf\nk9XfLmQ7vBnR456789", "A", /next line/],
  ["A=c2VjcmV0aGVhZA\nc2VjcmV0dGFpbA==", "A", /next line/],
  ["A=Zq81kfLw02Zq81kfLw02abf\nk9XfLm_Q7vBnR=", "A", /next line/],
  ["A=Zq81kfLw02Zq81kfLw02a\nw==", "A", /next line/],
  ["A=Zq81kfLw02Zq81kfLw02\nQQA=", "A", /next line/],
  ['A="open\nB_KEY="Zq81kfLw02bb"', "A", /quote/],
  ['A="encrypted:BDqDBibm4wsYqMpCjTQ6BsDHmMadg9K3dAt"', "A", /another tool/],
  ["A=op://dev/stripe/key", "A", /another tool/],
  ["A=ENC[AES256_GCM,data:Tr7o=,type:str]", "A", /another tool/],
  ["A=[warden:masked A]", "A", /marker/],
  ["export A=x9 B=y9", "A", /more than one/],
  ["A=x9; export A", "A", /more than one/],
  ["A=$(cat f)", "A", /\$/],
  ["A=`cat f`", "A", /backticks/],
  ["A=pa\\$word", "A", /\$/],
  ["A=pa$$word", "A", /\$/],
  ["A='$2b$10$abcdefgh'", "A", /\$/],
  ["A=x7$U", "A", /\$/],
  ["A=postgres://app:hunter2pw@${HOST}/shop", "A", /own/],
  ["A=${DB_PASSWORD:-hunter2pw}", "A", /own/],
  ["# OLD_KEY=Zq81kfLw02Zq81kfLw02abf", undefined, /comment/],
  ["just some words", undefined, /NAME=value/],
  ["c2VjcmV0dGFpbA==", undefined, /NAME=value/],
])("names %j and leaves it whole", (statement, name, reason) => {
  const { values, skipped, left } = moveOut(`PORT=3000\n${statement}\nKEY=s3cr3t\n`);
  expect(skipped[0]).toEqual({ line: 2, name, reason: expect.stringMatching(reason) });
  expect([values, left]).toEqual([
    { KEY: "s3cr3t" },
    `PORT=3000\n${statement}\n# KEY is in warden (lane env)\n`,
  ]);
});

test.each([
  "DB_USER=shop",
  "S3_BUCKET=uploads",
  "REDIS_DB=2",
  "MAIL_FROM=hello@example.com",
  "UPLOAD_DIR=./data/uploads",
  "API_KEY=",
  "VITE_API_URL=https://dev.example.com/shop/orders",
  "DATABASE_URL=postgres://app:${DB_PASS}@${DB_HOST}:${DB_PORT:-5432}/shop",
  "AUTH_HEADER=Bearer ${TOKEN}",
])("%s stays without a word", (line) => {
  expect(moveOut(line)).toMatchObject({ left: line, skipped: [] });
});

test.each([
  "SMTP_PASSWORD=tqzv mxkr wdpl hbnj",
  "DB=Server=db;User Id=app;Password=x9y8",
  "MAPS_API_KEY=plain",
  "PIN=1234",
])("%s moves", (line) => expect(moveOut(line).values).toEqual(parse(line)));

test("the last line that sets a name wins, and the others stay, also on a second import", () => {
  const { values, left, skipped } = moveOut("A=0ld\nA=n3w\nB=0ld\nB=\n", { secret: ["A", "B"] });
  expect([values, left]).toEqual([{ A: "n3w" }, "A=0ld\n# A is in warden (lane env)\nB=0ld\nB=\n"]);
  expect(skipped.map(({ line }) => line)).toEqual([1, 3]);
  expect(moveOut(left)).toMatchObject({ values: {}, left });
});

test("a variable moves in all of its layers, but for where it is empty or a reference", () => {
  const splits = split({
    ".env": "DB_URL=postgres://localhost/shop\nKEY=s3cr3t\nTOKEN=t0k3n-x\nLATER_KEY=\n",
    ".env.test": "KEY=\n",
    ".env.production":
      "DB_URL=postgres://app:pw123456@db/shop\nTOKEN=${VAULT_TOKEN}\nLATER_KEY=s3cr3t\n",
  });
  expect(splits.map(({ moves }) => moves.map(({ name }) => name))).toEqual([
    ["DB_URL", "KEY", "TOKEN"],
    [],
    ["DB_URL", "LATER_KEY"],
  ]);
});

test("a value with no comment goes where it wins", () => {
  const warnings = [];
  const text = restore("A=\nC=same", { A: "a 1", B: "b", C: "same", D: "pa$word" }, (line) =>
    warnings.push(line),
  );
  expect(text).toBe("A=a 1\nC=same\nB=b\nD='pa$word'\n");
  expect(warnings).toEqual([expect.stringMatching(/^dotenv-expand, Vite, Next would misread D/)]);
});

test("whatever moves, dotenv and Node see what they saw", () => {
  const value = fc.string({ unit: fc.constantFrom(..."ab9 \n\"'`#$=\\né"), maxLength: 6 });
  const line = fc
    .tuple(
      fc.constantFrom("", "export "),
      fc.constantFrom("", "'", '"'),
      value,
      fc.constantFrom("", " # a=b", "\n"),
    )
    .map(([lead, quote, text, tail]) => `${lead}NAME=${quote}${text}${quote}${tail}`);
  let moved = 0;
  const property = fc.property(line, line, (first, second) => {
    const text = `${first.replace("NAME", "A_KEY")}\nPORT=3000\n${second.replace("NAME", "B_KEY")}\n`;
    const { values, left, skipped } = moveOut(text);
    moved += Object.keys(values).length;
    // After a stray quote, readers do not agree on where the lines are.
    if (skipped.some(({ name }) => name === undefined)) return;
    expect({ ...parse(left), ...values }).toEqual(parse(text));
    if (skipped.length === 0)
      expect({ ...parseEnv(left), ...values }).toEqual({ ...parseEnv(text) });
    expect(parse(restore(left, values))).toEqual(parse(text));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
  expect(moved).toBeGreaterThan(1000);
});
