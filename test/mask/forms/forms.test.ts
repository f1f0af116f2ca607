import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { finderOf, letters, LOG, longestShown, mask, maskChunks, printed } from "../support.js";

const token = `tok_${letters(37, "token")}`;
const long = letters(300, "long");
const spiky =
  [...`"\\/+ =&<'%$!#@`].map((mark, at) => letters(2, `spike${at}`) + mark).join("") + "Zq";
const foreign = "пароль-密码-🔑-clé-Ключ-9";
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs1",
  format: "pem",
});
const keyBody = key.split("\n").slice(1, -2).join("");

const each = (text: string, render: (code: number) => string) =>
  text.replace(/[^]/g, (c) => render(c.charCodeAt(0)));
const hex = (code: number, width: number) => code.toString(16).padStart(width, "0");
const json = JSON.stringify;
const html = (text: string) =>
  text.replace(/[&<"']/g, (c) => ({ "&": "&amp;", "<": "&lt;", '"': "&quot;", "'": "&#x27;" })[c]);

/** Masks the text alone and deep inside a log, which must come through untouched. */
function maskEverywhere(text: Buffer | string, value: string): string {
  const finder = finderOf(value);
  const alone = maskChunks(finder, [text]);
  for (const pad of ["\n", ".\n", "..\n", "...\n"]) {
    const around = (middle) =>
      Buffer.concat([LOG, Buffer.from(pad), Buffer.from(middle), Buffer.from("\n"), LOG]);
    expect(maskChunks(finder, [around(text)]).equals(around(alone))).toBe(true);
  }
  return alone.toString();
}

describe.each(Object.entries({ token, spiky, foreign }))("an escaped %s value", (_, value) => {
  const escapers = {
    percent: encodeURIComponent,
    "partly percent": encodeURI,
    "lower-case percent": (v) => encodeURIComponent(v).replace(/%../g, (e) => e.toLowerCase()),
    "percent twice": (v) => encodeURIComponent(encodeURIComponent(v)),
    "percent throughout": (v) => Buffer.from(v).toString("hex").replace(/../g, "%$&"),
    form: (v) => new URLSearchParams({ v }).toString().slice(2),
    JSON: (v) => json(v).slice(1, -1),
    "JSON three deep": (v) => json(json(json(v))).slice(7, -7),
    "JSON with \\/": (v) => json(v).slice(1, -1).replaceAll("/", "\\/"),
    "\\u throughout": (v) => each(v, (code) => `\\u${hex(code, 4)}`),
    "\\u, nested": (v) => each(v, (code) => `\\\\u${hex(code, 4).toUpperCase()}`),
    "\\x throughout": (v) => Buffer.from(v).toString("hex").replace(/../g, "\\x$&"),
    HTML: html,
    "HTML twice": (v) => html(html(v)),
    "HTML numbers": (v) => [...v].map((c) => `&#${c.codePointAt(0)};`).join(""),
    "JSON in a URL": (v) => encodeURIComponent(json(v).slice(1, -1)),
    "printf %q": (v) => printed('printf %q "$S"', v).toString(),
    "printf %q in the C locale": (v) =>
      printed('LC_ALL=C; printf %q "$S"', v)
        .toString()
        .replace(/^\$'|'$/g, ""),
    "single quotes": (v) => v.replaceAll("'", `'"'"'`),
    "colour on each character": (v) => [...v].join("\x1b[K"),
    "UTF-16": (v) => Buffer.from(v, "utf16le"),
  };
  test.each(Object.entries(escapers))("%s", (_, escaper) => {
    expect(maskEverywhere(escaper(value), value)).toBe("[warden:masked A]");
  });
});

describe.each(Object.entries({ token, long, spiky, "a 20-byte value": letters(20, "20") }))(
  "%s",
  (_, value) => {
    test.each([
      "base64",
      "base64 -w 10",
      "base64 | tr +/ -_",
      "base64 | sed 's/^/> /'",
      "xxd -p",
      "xxd -p -u",
      "xxd -i",
      "od -An -tx1",
    ])("through %s at every alignment", (command) => {
      for (const lead of ["", "u", "u:"]) {
        const text = printed(`printf '${lead}%s' "$S" | ${command}`, value);
        expect(longestShown(maskEverywhere(text, value), text).length).toBeLessThan(12);
      }
    });

    test.each([
      "od",
      "od -b",
      "od -c",
      "od -x",
      "od -tx1",
      "od -tx1z",
      "od -tx1 -c",
      "xxd",
      "xxd -g1 -c8",
      "xxd -u",
    ])("dumped by %s", (command) => {
      for (const lead of ["", "~~~", "~~~~~~~~~~~"]) {
        const dump = printed(`printf '${lead}%s' "$S" | ${command}`, value);
        const output = maskEverywhere(dump, value);
        expect(longestShown(output, value).length).toBeLessThan(value === spiky ? 8 : 5);
        const digits = printed(`printf '${lead}%s' "$S" | ${command} | cut -c9-`, value)
          .toString()
          .replace(/7e|176|077176|~/gi, "");
        expect(longestShown(output, digits).length).toBeLessThan(16);
      }
    });

    test.each([
      "fold -w 1",
      "fold -w 7 | sed 's/^/      /'",
      "fold -w 8 | nl",
      "fold -w 16 | sed 's/^/2027-01-02T08:00:00Z web-1 | /'",
      "grep --color=always '[a-m]'",
      "cut -c 3-14",
      "sed 's/^/C:\\\\/'",
      "sed 's/^/100%/'",
    ])("shown by %s", (command) => {
      const output = maskEverywhere(printed(`printf '%s\\n' "$S" | ${command}`, value), value);
      expect(longestShown(output, value).length).toBeLessThan(
        command.includes("nl") && value === spiky ? 12 : 5,
      );
    });
  },
);

test.each([
  "cat",
  "sed 's/$/\\r/'",
  "sed 's/^/    /'",
  "tr '\\n' ' '",
  "tr -d '\\n'",
  "sed 's/$/\\\\n/' | tr -d '\\n'",
  "cat -n",
  "sed -n 9p",
  "tail -n 2",
])("a key through %s", (command) => {
  const output = maskEverywhere(printed(`printf %s "$S" | ${command}`, key), key);
  expect(longestShown(output, keyBody).length).toBeLessThan(5);
});

test("each line of a multi-line value is hidden alone, but not its punctuation or plain words", () => {
  const value = "{\nfirst-line-of-three\n8841-0092\npin7\n}";
  expect(mask("{ 8841-0092, first-line-of-three }", value)).toBe(
    "{ [warden:masked A], first-line-of-three }",
  );
});

test("values that overlap or contain each other leave nothing, under the right name", () => {
  const a = letters(20, "a");
  const b = letters(20, "b");
  expect(mask(`${a}-${b} ${a}`, a, `${a}-${b}`)).toBe("[warden:masked B] [warden:masked A]");
  expect(mask(`${a}-${b} ${a}`, `${a}-${b}`, a)).toBe("[warden:masked A] [warden:masked B]");
  expect(mask(`<${a}mid${b}>`, `${a}mid`, `mid${b}`)).toBe("<[warden:masked A]>");
});

test("a highlight that ends inside a value still ends", () => {
  expect(mask(`\x1b[31mkey=${token.slice(0, 9)}\x1b[0m${token.slice(9)}`, token)).toBe(
    "\x1b[31mkey=[warden:masked A]\x1b[0m",
  );
});

test("line prefixes and the next word stay", () => {
  expect(
    mask(`1: ${token.slice(0, 20)}\n2: ${token.slice(20, 36)}\n3: ${token.slice(36)}\n`, token),
  ).toBe("1: [warden:masked A]\n2: [warden:masked A]\n3: [warden:masked A]\n");
  expect(mask(`${token.slice(0, 20)} ${token[20]}~~`, token)).toBe(
    `[warden:masked A] ${token[20]}~~`,
  );
});

describe("a small value", () => {
  test.each([
    ["4821", "pin=4821.", "pin=#."],
    ["4x2Q", '"a\\n4x2Q" %204x2Q “4x2Q” \x1b[1m4x2Q\x1b[0m', '"a\\n#" %20# “#” \x1b[1m#\x1b[0m'],
    ["4821", "NDgyMQ== NDgyMQo= 34383231", "# # #"],
    ["p@s s&", "p%40s+s%26 p@s s&amp;", "# #"],
    ["t3nT", "DOMAIN\\t3nT", "DOMAIN#"],
    ["hunter2!", "xhunter2!x hunter2%21", "x#x #"],
  ])("%s is hidden in %j", (value, text, expected) => {
    expect(maskEverywhere(text, value).replaceAll("[warden:masked A]", "#")).toBe(expected);
  });

  test.each([
    ["4821", "port 4821"],
    ["4x2Q", "14x2Q 4x2Q0 4x2Qé 4x 2Q 4x\n2Q"],
    ["e", "seven tests passed"],
    ["", "anything"],
    [" \n", "a \n b"],
    ["therapist", "the rapist"],
    [token, `${token.slice(0, 11)} and ${token.slice(-11)}`],
  ])("%j leaves %j alone", (value, text) => {
    expect(maskEverywhere(text, value)).toBe(text);
  });
});

test.each(["od -c", "xxd"])(
  "a small value is hidden where a line of %s ends inside it",
  (command) => {
    for (const value of [letters(8, "small"), letters(13, "small")]) {
      const output = maskEverywhere(
        printed(`printf '~~~~~~~~~~~~%s' "$S" | ${command}`, value),
        value,
      );
      expect(longestShown(output, value).length).toBeLessThan(4);
    }
  },
);

test("big-endian UTF-16 and `od -c` hide a value outside ASCII", () => {
  const value = "密码秘密鍵暗号";
  expect(mask(Buffer.from(value, "utf16le").swap16(), value)).toBe("[warden:masked A]");
  const mixed = "aébücñdöeßf";
  expect(mask(printed('printf %s "$S" | LC_ALL=C od -An -c', mixed), mixed).trim()).toBe(
    "[warden:masked A]",
  );
});

test.each([
  ["a<b>c&d'e<f>g", "b&gt;c&amp;d"],
  ["a'B'3'd'E!f'9", "B'\\''3'\\''d'\\''E"],
  ["v}`Y", "v%7d%60Y"],
  ["+19*'-5/\\r", "+19*'-5/%5Cr"],
])("%s is hidden where it is escaped into few symbols", (value, written) => {
  expect(mask(written, value)).toMatch(/^\[warden:masked A\](?:%5Cr)?$/);
});

test("the text column of a dump is hidden when the value's digits repeat", () => {
  expect(mask(printed('echo "mCm2j6Ps $S" | xxd', "86199114"), "86199114")).not.toContain(
    "8619911",
  );
});

test("a short value stands as a word after an escape that was encoded twice", () => {
  expect(mask("pin%253D4x2Q", "4x2Q")).toBe("pin%253D[warden:masked A]");
});

describe("other renderings", () => {
  const decimal = (value: string) => [...Buffer.from(value)];
  test.each(
    Object.entries({
      "upper case": (v) => v.toUpperCase(),
      "lower case": (v) => v.toLowerCase(),
      "a Python list": (v) => decimal(v).join(", "),
      "a Go slice": (v) => decimal(v).join(" "),
      "a byte to a line": (v) => decimal(v).join(",\n  "),
    }),
  )("%s is hidden", (_, render) => {
    for (const value of [token, foreign, "Hunter2", letters(9, "nine")])
      expect(maskEverywhere(`<${render(value)}>`, value)).toBe("<[warden:masked A]>");
  });

  test("base64 inside base64 is hidden at every alignment", () => {
    for (const inner of ["", "u", "u:"])
      for (const outer of ["", "{", '{"']) {
        const text = btoa(outer + btoa(inner + token));
        expect(longestShown(maskEverywhere(text, token), text).length).toBeLessThan(12);
      }
  });

  test("a key that is stored in base64 or hex is hidden as bytes, and in the other encoding", () => {
    const bytes = Buffer.from(letters(44, "key"), "base64").subarray(0, 32);
    const inBase64 = bytes.toString("base64");
    const inHex = bytes.toString("hex");
    expect(mask(inHex, `base64:${inBase64}`)).toBe("[warden:masked A]");
    expect(mask(inBase64, inHex)).toBe("[warden:masked A]");
    expect(mask(bytes, inBase64).replace("[warden:masked A]", "").length).toBeLessThan(4);
  });
});

test.each([letters(16, "cut"), "ab3$Kx9'Qp2!zR7w", letters(23, "cut")])(
  "any 8 bytes of %s are hidden",
  (value) => {
    for (let at = 0; at + 8 <= value.length; at++) {
      expect(mask(`(${value.slice(at, at + 8)}...)`, value)).toBe("([warden:masked A]...)");
      expect(mask(`(${value.slice(at, at + 7)}...)`, value)).toBe(
        `(${value.slice(at, at + 7)}...)`,
      );
    }
  },
);
