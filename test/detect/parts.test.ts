import { expect, test } from "vitest";
import { letters, mask } from "../mask/support.js";

const secret = letters(24, "secret");
const base64url = (data: object) => Buffer.from(JSON.stringify(data)).toString("base64url");

// In each value, what stands between « and » is secret, and the rest must stay readable.
test.each([
  `postgres://reporting:«${secret}»@db.internal.example.com:5432/orders?sslmode=require`,
  "mysql://application:«p@ss/w#rd»@db.internal.example.com/shop",
  "https://deploy:«hunter22x»@registry.example.com/@scope/tools?owner=a@example.com",
  "postgres://reporting:«12/hunter»@db.internal.example.com/orders",
  "postgres://reporting:«two words»@db.internal.example.com/orders",
  `mongodb://app:«${secret}»@a.example.com,b.example.com/shop?authSource=admin`,
  `{"token":"«${secret}»","keyspace":"orders","max_tokens":100,"use_auth":"yes"}`,
  `PASSWORD_DB=«plain-words»\nAPI_KEY_SERVER=«${secret}»\nTOKEN=«abcd1234»\nPASSWORD_FILE=/run/password\n`,
  `#OLD_PASSWORD=«plain-words»\nTOKEN=«${secret}»\n`,
  `password: |\n  «#plain words»\ntoken: «${secret}»\n`,
  "redis://:«hunter2»@cache.internal.example.com:6379",
  `https://«${secret}»@git.example.com/platform/tools.git`,
  `https://hooks.example.com/services/incoming/«${secret}»`,
  `https://api.example.com:8443/v1/reports?owner=a@example.com&api_key=«plain-words-only»`,
  `{"type":"service_account","project_id":"shop-48213a9f","token_uri":"https://oauth2.example.com/token","k":"«${secret}»"}`,
  `{"database":{"host":"db1.eu-west-1.example.com","port":5432,"password":"«correct horse»"},"pin":"«482193»"}`,
  `{"credentials":{"username":"reporting-user","first":"«plain-words-only»"},"api_keys":["«${secret}»"],"auth":true}`,
  `{"url":"amqp://worker:«${secret}»@queue.example.com/jobs"}`,
  `database:\n  host: db.internal.example.com\n  password: "«${secret}»"\n  note: changed every month\n`,
  `environment: production\r\nsigning_key: |\r\n  «plain words in a block»\r\nregion: europe-west1\r\n`,
  `# the staging settings\nexport DB_HOST=db.internal.example.com\nDB_PASSWORD='«two words»'\nDEBUG=true\n`,
  `[default]\nregion = eu-central-1\naws_secret_access_key = «${secret}»\n`,
  `-----BEGIN PRIVATE KEY-----\n«${letters(64, "1")}\n${letters(22, "2")}==»\n-----END PRIVATE KEY-----\n`,
  `{"private_key":"-----BEGIN PRIVATE KEY-----\\n«${letters(64, "1")}\\n${letters(20, "2")}»\\n-----END PRIVATE KEY-----\\n"}`,
  `${base64url({ alg: "HS256", typ: "JWT" })}.«${base64url({ sub: "someone" })}.${secret}»`,
  `postgres://app:«${letters(12, "a")}»@a.example.com/shop, postgres://ro:«${secret}»@b.example.com/shop`,
  "jdbc:postgresql://db:5432/orders?user=app&password=«a@b9xYz»&ssl=true",
  "Server=tcp:sql.example.com,1433;Initial Catalog=Orders;Password=«ab;Cd9=x7k»;Connection Timeout=30;",
  "host=db.example.com password=«orange tiger lamp river» user=app",
  `--host db.example.com --port=5432 -u deploy:«tigerlily» --recovery «${secret}» --verbose`,
  "--host db.example.com --password «J65GEE3=D66gG» --port 5432",
  '{"passwords":{"db":"«Tigerlily42»"},"db":"orders"}',
  `{"«${secret}»":true,"region":"eu-west-1"}`,
  `«https://status.example.com/no/secret/stands/out»`,
  `«Zm9v=${secret}»`,
  `«${letters(30, "x")}\n${letters(10, "y")}==»`,
])("%j", (marked) => {
  const value = marked.replace(/[«»]/g, "");
  expect(mask(value, value)).toBe(marked.replace(/«[^»]*»/g, "[warden:masked A]"));
  for (const [, part] of marked.matchAll(/«([^»]*)»/g))
    expect(mask(`(${part})`, value)).toBe("([warden:masked A])");
});

test.each([
  ["a URL's password, decoded", "postgres://app:s3%40cr%2Ft%21x@db/app", "s3@cr/t!x"],
  [
    "a URL's password that breaks every rule",
    "postgres://app:Cl3/5y x@l*c4@db.example.com/shop",
    "Cl3/5y x@l*c4",
  ],
  ["a JSON field, decoded", JSON.stringify({ password: 'a"b\\c\td' }), 'a"b\\c\td'],
  ["a connection string's password", "Server=db;User Id=app;Password=hunter22;", "hunter22"],
  ["a field before a comment", "USER=app\nPASSWORD=hunter22 # old\n", "hunter22"],
  ["a field of flow YAML", "{user: app, password: hunter22}", "hunter22"],
  [
    "the fields of JSON in which none stands out",
    '{"first":"plain","second":"two words"}',
    "two words",
  ],
])("%s is hidden alone", (_, value, part) => {
  expect(mask(`<${part}>`, value)).toBe("<[warden:masked A]>");
});

test("a URL's short password is hidden in Basic auth", () => {
  const header = `Basic ${Buffer.from("deploy:pw12").toString("base64")}`;
  expect(mask(header, "https://deploy:pw12@example.com")).toBe("Basic [warden:masked A]");
});

test.each([
  "a",
  "a=",
  '{"a":',
  "[",
  "a://",
  "a:",
  "-----BEGIN A-----",
  " ",
  "\\",
  "a\n",
  "%",
  "aA1 ",
  "eyJ.",
  "a:/b:@",
])("the largest value made of %j is split and masked", (unit) => {
  const value = `${unit.repeat((256 * 1024 - 24) / unit.length)}${secret}`;
  expect(mask(secret, value)).toBe("[warden:masked A]");
});

test.each([
  ["http://", "a:"],
  ["http://", "a.bb@"],
  ["http://a", ",b"],
  ["", " --a b"],
  ["password=", ";a=b"],
  ["a: b\n", "c: '#"],
  ["", "a:bcde "],
])("the largest value made of %j and then %j is split and masked", (opening, unit) => {
  const value = `${opening}${unit.repeat((255 * 1024) / unit.length)}/${secret}`;
  expect(mask(secret, value)).toBe("[warden:masked A]");
});

test.each([
  "app:«»",
  "app:«»@tcp(db.example.com:3306)/orders",
  "db.example.com:5432:*:app:«»",
  "machine example.com login app password «»",
  "https://app:«»@registry:4873/@scope/tools",
])("a password under 12 bytes is masked apart from %s", (value) => {
  expect(mask("got=hunter22x.", value.replace("«»", "hunter22x"))).toBe("got=[warden:masked A].");
});
