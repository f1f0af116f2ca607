import { expect, test } from "vitest";
import { filledIn } from "./labelled.js";
import { seenByModel } from "./support.js";

const PASSWORDS = [
  "<alnum:11>7",
  "<alnum:24>",
  "<hex:32>",
  "<alnum:6>#<alnum:6>&<alnum:6>",
  "MapleOtter42!",
];

test.each([
  "      DB_PASS: §",
  "  password: § # rotated in May",
  '  password: "§"',
  "spring.datasource.password=§",
  'db_password = "§"',
  '{"user":"shop","password":"§"}',
  '"{\\"password\\":\\"§\\"}"',
  "define( 'DB_PASSWORD', '§' );",
  "    'PASSWORD': '§',",
  'const dbPassword: string = "§";',
  'os.environ.get("DB_PASSWORD", "§")',
  "- name: DB_PASSWORD\n  value: §",
  "    12\t- name: DB_PASSWORD\n    13\t  value: §",
  "12: - name: DB_PASSWORD\n13:   value: §",
  '<add key="SmtpPassword" value="§" />',
  '<datasource user="shop" password="§"/>',
  "<password>§</password>",
  "Server=db;User Id=sa;Password=§;Encrypt=true",
  "pg_restore --password § shop",
  "mysqldump --password='§' shop",
  "mysql -u shop -p§ shop",
  "CREATE USER shop IDENTIFIED BY '§';",
  "the password is §, as you asked",
])("a password is masked in %j", (text) => {
  for (const password of PASSWORDS)
    expect(seenByModel(text.replace("§", filledIn(password, text))), password).toBe(
      text.replace("§", "#"),
    );
  // As in a call's arguments, which have to stay valid.
  for (const wrap of [
    (old) => ({ old, new: "x" }),
    (old) => [{ old }],
    (old) => ({ old, all: true }),
    String,
  ]) {
    const inJson = (value: string) => JSON.stringify(wrap(`A=1\n${text.replace("§", value)}`));
    expect(seenByModel(inJson(filledIn("<alnum:24>", text)))).toBe(inJson("#"));
  }
});

test.each([
  "  STRIPE_KEY: §",
  "> Authorization: Bearer §",
  "curl -H 'X-Api-Key: §' localhost",
  "< Set-Cookie: session=§; Path=/; HttpOnly",
  "GET /v1/items?page=2&access_token=§&sort=name",
])("a key is masked in %j", (text) => {
  for (const key of ["<alnum:16>", "<hex:32>", "<uuid>", "<hex:32>.<alnum:16>", "<base64url:43>"])
    expect(seenByModel(text.replace("§", filledIn(key, text))), key).toBe(text.replace("§", "#"));
});

test.each([
  ["<alnum:12>", 98],
  ["<alnum:4>!<alnum:4>^<alnum:10>", 99],
  ["<alnum:3>(<alnum:2>;<alnum:4>}<alnum:3><<alnum:4>", 97],
])("of 1,000 passwords like %s, %d in 100 are masked", (template, least) => {
  const lines = Array.from({ length: 1000 }, (_, seed) => `DB_PASS: ${filledIn(template, seed)}`);
  const seen = seenByModel(lines.join("\n")).split("\n");
  expect(seen.filter((line) => line === "DB_PASS: #").length).toBeGreaterThanOrEqual(10 * least);
});

test.each(["", "     2\t", "2: ", "2. ", "L2: ", "app.env:2:"])(
  "a plain word is masked after its variable and %j",
  (number) => {
    expect(seenByModel(`${number}DB_PASSWORD=marmalade`)).toBe(`${number}DB_PASSWORD=#`);
  },
);

test("the data of a Kubernetes Secret is masked where it holds one", () => {
  const manifest = (url: string) =>
    `kind: Secret\ndata:\n  DATABASE_URL: ${url}\n  MODE: ${btoa("production")}\n`;
  expect(seenByModel(manifest(btoa(filledIn("postgres://app:<alnum:12>@db/shop"))))).toBe(
    manifest("#"),
  );
});

test.each([
  "client = Client(api_key=api_key, password=settings.DB_PASSWORD)",
  "password: string;",
  "password = getPassword(user1)",
  'token = r.Form.Get("T")',
  "password: ${{ secrets.DB_PASSWORD }}",
  "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?missing}",
  "'password' => 'required|confirmed|min:8',",
  '"password": "Passwort vergessen?"',
  '"webhook_secret": "Webhook-Geheimnis"',
  'await login({ password: "wrong-password" })',
  'jsonwebtoken: "npm:^9.0.2"',
  "private_key: /etc/ssl/private/shop.key",
  "API_KEY=your-api-key-here",
  "the password is incorrect",
  "h&&(o={...o,authorization:h}),A&&(o={...o,...NC(A)});let{implicitKey:r,inFlow:i}=e",
  "client_secret: String, // Client Secret (DuoData.sk)",
])("%j holds none", (text) => {
  expect(seenByModel(text)).toBe(text);
});
