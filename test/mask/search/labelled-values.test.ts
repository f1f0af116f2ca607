import { expect, test } from "vitest";
import { mask } from "../support.js";

const masked = (text: string, value: string) =>
  mask(text, value).replaceAll("[warden:masked A]", "#");

test.each([
  ["postgres", "A=postgres\nB=postgres\nDATA=postgres", "A=#\nB=postgres\nDATA=postgres"],
  ["postgres", `declare -x A="postgres"; { A: 'postgres' }`, `declare -x A="#"; { A: '#' }`],
  ["postgres", "- name: A\n  value: postgres", "- name: A\n  value: #"],
  ["postgres", "postgres\n", "#\n"],
  ["postgres", "postgres\nredis\n", "postgres\nredis\n"],
  ["admin", "GET /admin as admin, A=administrator", "GET /admin as admin, A=administrator"],
  ["42", "42\nA=42 A=420 A=42.5 line 42", "42\nA=# A=420 A=42.5 line 42"],
  ["true", '{"A":true,"ok":true}', '{"A":"#","ok":true}'],
  [
    "mysql://root:root@db/app",
    "root:root /root mysql://root:root@db",
    "root:root /root mysql://root:#@db",
  ],
  ["redis://:redis@cache", "redis at redis://:redis@cache", "redis at redis://:#@cache"],
  [
    '{"user":"guest","password":"guest"}',
    "user: guest, password: guest",
    "user: guest, password: #",
  ],
  ["--user root --password root", "--user root --password root", "--user root --password #"],
])("of the value %s, %j is masked as %j", (value, text, expected) => {
  expect(masked(text, value)).toBe(expected);
});
