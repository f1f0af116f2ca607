import { describe, expect, test } from "vitest";
import { FORMAT_TABLE } from "../../src/detect/format-table.js";
import { usualHostsFor } from "../../src/detect/stored.js";
import { parseHost } from "../../src/model/hosts/hosts.js";
import { Secret } from "../../src/model/secret.js";
import { filledIn } from "./labelled.js";
import { seenByModel } from "./support.js";

describe("a token with no name beside it", () => {
  test.each([
    "ghp_<alnum:36>",
    "ghs_<digits:7>_<jwt>",
    "github_pat_<alnum:22>_<alnum:59>",
    "glrt-<base64url:20>",
    "gsk_<alnum:52>",
    "sk-ant-api03-<base64url:95>",
    "SG.<base64url:22>.<base64url:43>",
    "xoxb-<digits:12>-<digits:13>-<alnum:24>",
    "xapp-1-A<upper:10>-<digits:13>-<hex:64>",
    "ya29.<base64url:120>",
    "AQ.Ab8RN6<base64url:44>",
    "s.<alnum:24>",
    "ops_eyJ<base64:250>",
    "AKIA<upper:16>",
    "<jwt>",
    // No vendor has these.
    "quuxly_sk_<alnum:24>",
    "wombat-key-<hex:32>",
    "zrb_<alnum:40>",
  ])("%s is masked whole, and nothing around it", (template) => {
    for (let seed = 0; seed < 10; seed++) {
      const token = filledIn(template, seed);
      expect(seenByModel(`said "${token}", then ${token}\n`)).toBe('said "#", then #\n');
    }
  });

  test.each([
    "npm_config_registry npm_package_version hf_hub_download sk-learn-tutorial whsec_your_webhook_secret_here",
    "commit <hex:40>, sha256:<hex:64>, <uuid>",
    '"integrity": "sha512-<base64:86>=="',
    "cus_<alnum:14> pi_<alnum:24> toolu_01<alnum:22> cs_test_<alnum:58> pk_live_<alnum:24>",
    '{"next_cursor": "cur_<alnum:40>", "nextPageToken": "<base64url:60>", "etag": "<hex:32>"}',
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI<base64:43> someone@example.com",
    "assets/index-<alnum:8>.js https://docs.example.com/d/<base64url:44>/edit",
    "data:image/png;base64,<base64:500000>",
  ])("%s is none", (template) => {
    for (let seed = 0; seed < 5; seed++) {
      const text = filledIn(template, seed);
      expect(seenByModel(text) === text).toBe(true);
    }
  });
});

describe("the table", () => {
  const rows = FORMAT_TABLE.trim()
    .split("\n")
    .map((row) => row.split(" | "));

  test("has each prefix once", () => {
    const prefixes = rows.flatMap(([, each]) => each.split(" ")).filter((prefix) => prefix !== "-");
    expect(prefixes.filter((prefix, at) => prefixes.indexOf(prefix) !== at)).toEqual([]);
  });

  test("has shapes that compile, and hosts that a lane can be bound to", () => {
    for (const [vendor, , shape, hosts] of rows) {
      const source = shape.replace(/<(?:hex|alnum|upper|lower|url|base64|uuid)>/g, "[a]");
      expect(new RegExp(source).source, vendor).not.toMatch(/<\w+>/);
      for (const host of hosts?.split(" ") ?? []) expect(parseHost(host), host).toBeDefined();
    }
  });

  test("gives a token's usual hosts", () => {
    expect(usualHostsFor(new Secret(filledIn("gsk_<alnum:52>")))).toEqual(["api.groq.com"]);
  });
});
