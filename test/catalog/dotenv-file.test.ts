import fc from "fast-check";
import { expect, test } from "vitest";
import { readDotenv, withoutLines } from "../../src/catalog/dotenv/parse.js";
import { isHarmless } from "../../src/mask/classifier.js";

const valuesOf = (text: string) =>
  Object.fromEntries(readDotenv(text).variables.map(({ name, value }) => [name, value.reveal()]));

const FILE = `# comment
A=plain
export B = 'it is # $HOME' # why

  C="two
D=lines"
E="a\\nb"
F=x=y # note
G=\${A}/$(id)
H='{"a":"b\\n"}'
`;
const VALUES = {
  A: "plain",
  B: "it is # $HOME",
  C: "two\nD=lines",
  E: "a\nb",
  F: "x=y",
  G: "${A}/$(id)",
  H: '{"a":"b\\n"}',
};

test.each([FILE, FILE.replaceAll("\n", "\r\n"), FILE.replaceAll("\n", "\r"), FILE.trimEnd()])(
  "reads a file, expands nothing, and can leave only its comments (%#)",
  (text) => {
    expect(valuesOf(text)).toEqual(VALUES);
    expect(withoutLines(text, readDotenv(text).variables)).toMatch(/^# comment(\n\n|\r\n\r\n|\r\r)$/);
  },
);

test.each([
  ["A=", "A", /empty/],
  ['A="" # none', "A", /empty/],
  ["PATH=/bin", "PATH", /forbidden/],
  ["a.b=c", "a.b", /name/],
  ["A=pass#word", "A", /comment/],
  ['A="open', "A", /quote/],
  ['A="say \\"hi\\""', "A", /backslashes/],
  ['A="C:\\new\\dir"', "A", /backslashes/],
  ["A=one\\\ntwo", "A", /several lines/],
  ["A=-----BEGIN KEY-----\nMIIBOgIBAAJBAK\nc2Vj==\n-----END KEY-----", "A", /several lines/],
  ["just some words", undefined, /NAME=value/],
  ["c2VjcmV0dGFpbA==", undefined, /NAME=value/],
])("holds back %j", (statement, name, reason) => {
  const text = `X=1\n${statement}\nY=2\n`;
  const { variables, skipped } = readDotenv(text);
  expect(skipped).toMatchObject([{ line: 2, reason: expect.stringMatching(reason) }]);
  expect(skipped[0].name).toBe(name);
  expect(withoutLines(text, variables)).toBe(`${statement}\n`);
});

test("a forbidden variable holds a secret only if it looks like one", () => {
  const { skipped } = readDotenv("PATH=/bin\nHTTPS_PROXY=http://me:made-up@proxy.example.com\n");
  expect(skipped.map(({ holdsValue }) => holdsValue)).toEqual([false, true]);
});

test("unquoted JSON over several lines is not stored cut short", () => {
  expect(valuesOf('A={\n  "key": "value"\n}\nB=2\n')).toEqual({ B: "2" });
});

test("the last line that sets a name wins, and the others stay in the file", () => {
  const text = "A=old\nA=new\nB=old\nB=\n";
  expect(valuesOf(text)).toEqual({ A: "new" });
  expect(withoutLines(text, readDotenv(text).variables)).toBe("A=old\nB=old\nB=\n");
});

test("a quoted value comes back exactly", () => {
  const value = fc
    .string({ unit: fc.constantFrom(...'ab \n\t"`#$=\\né'), minLength: 1 })
    .filter((text) => !text.endsWith("\\"));
  const property = fc.property(
    value,
    value,
    (A, B) => void expect(valuesOf(`A='${A}'\nB='${B}'\n`)).toEqual({ A, B }),
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("only what is plainly a setting counts as one", () => {
  const isPlain = (line: string) => isHarmless(...line.split("="));
  const plain = [
    "DEBUG=true",
    "PORT=3000",
    "NODE_ENV=test",
    "LOG_LEVEL=info",
    "TOKEN_TTL=15m",
    "AUTH_ENABLED=1",
    "AWS_REGION=eu-west-1",
  ];
  const secret = [
    "PIN=1234",
    "DB_PASSWORD=true",
    "DB_PASS=production",
    "ACCOUNT=12345",
    "PASSPORT=12345",
    "MAX_PIN=1234",
    "NAME=hunter",
    "MODE=s3cr3t",
  ];
  expect([...plain, ...secret].filter(isPlain)).toEqual(plain);
});
