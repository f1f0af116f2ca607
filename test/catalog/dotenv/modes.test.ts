import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Follower } from "../../../src/child/intent/follow.js";
import { createSandbox, madeUp, WARDEN } from "../../support/sandbox.js";
import { atTerminal, projectWith } from "./support.js";

const SCRIPTS = {
  pretest: "npm run build && prisma migrate reset",
  test: "eslint . && vitest run",
  "test:own": "node test/all.js",
  unit: 'cross-env TZ=UTC jest "src/**" 2>&1 | tee log',
  check: "tsc && npm run unit",
  dev: "npm run build && node server.js",
  web: "vite --port 3000",
  start: "next start",
  build: "tsc && vite build",
  "build:staging": "node icons.js && vite build --mode staging",
  release: "npm run unit && npm run build",
  seed: "cross-env NODE_ENV=test node seed.js",
  live: "NODE_ENV=production node server.js",
  loop: "npm run loop",
  predocs: "mocha",
  docs: "typedoc",
  all: "npm-run-all -s lint -p 'uni*'",
  both: 'concurrently -n a,b "npm:web" "tsx watch api.ts"',
};
const MAKEFILE = `PYTEST := python3 -m pytest
all: compile
compile:
\tgo build ./...
qa: deps ## checks
\t@$(PYTEST) \\
\t  -x
deps:
\tpip install .
again:
\t$(MAKE) qa
`;

const INTENTS = {
  test: `npm test; npm t; npm run test:own; pnpm unit; yarn check; bun run check; bun test; npm run seed; npm run docs;
    npm run all; npx -y vitest@3; pnpm exec jest; yarn jest; npm exec -- mocha; node --test; node node_modules/.bin/jest;
    node --env-file=.env.test seed.js; dotenv -e .env.test -- prisma migrate reset; env RAILS_ENV=test rails db:reset;
    make qa; make -j 4 again; make test; turbo run qa; pnpm -r qa; pnpm --filter api go; npm run go -w apps/api;
    yarn workspace api go; npm --prefix apps/api run go; sh ci.sh; ./ci.sh; nodemon --exec mocha; timeout 60 pytest;
    dotenv -c test -- migrate; direnv exec . pytest;
    python3.12 -m unittest; uv run pytest -x; poetry run python -u manage.py test; coverage run -m pytest; go test ./...;
    bundle exec rspec; bin/rails test:system; rake spec; php artisan test; vendor/bin/phpunit; cargo +nightly test;
    ./mvnw clean test; ./gradlew :app:test; npx playwright test; vite build --mode test; warden run -- jest`,
  development: `npm run dev; pnpm web; npm run both; next dev; npx vite; node --watch app.js; pnpm --filter web go;
    python manage.py runserver; flask run; uvicorn app:app --reload; air; bin/rails s; php artisan serve;
    php -S localhost:8000; cargo watch -x run; ./gradlew bootRun; mvn spring-boot:run; turbo dev`,
  production: `npm run build; npx next build; vite build; npm run live; turbo run build; make; cargo build; mvn package;
    webpack --mode=production`,
  staging: "npm run build:staging; npm run build -- --mode staging; pnpm build --mode staging",
  "production test": "npm run release",
  "development test": "NODE_ENV=development vitest; turbo go; ./ops.sh wipe",
  "": `npm start; npm run loop; npm install jest; npm run missing; vite preview; prisma migrate reset; echo npm test;
    go run . test; rails generate model test; node seed.js test; psql -c vitest; rm -f .env.staging; node; sh`,
};

test("a command is followed to what it runs", async () => {
  const box = projectWith({
    "package.json": JSON.stringify({ scripts: SCRIPTS, workspaces: ["apps/*"] }),
    "apps/api/package.json": JSON.stringify({ name: "api", scripts: { qa: "ava", go: "jest" } }),
    "apps/web/package.json": JSON.stringify({ name: "web", scripts: { go: "vite" } }),
    "apps/broken/package.json": "{",
    "apps/odd/package.json": '{"scripts": null, "workspaces": 7}',
    "ci.sh": "#!/bin/sh\nif true; then cd apps/api; npm run go; fi\n",
    "ops.sh": "case $1 in serve) vite ;; wipe) migrate ;; esac",
    Makefile: MAKEFILE,
  });
  const intentOf = async (words) => {
    const known = (word) =>
      /^(development|test|staging|production)$/.test(word) ? word : undefined;
    return [...(await new Follower(known).intentOf(words, box.project))].sort().join(" ");
  };
  for (const [intent, commands] of Object.entries(INTENTS))
    for (const command of commands.split(/;\s+/)) {
      expect.soft(await intentOf(command.split(" ")), command).toBe(intent);
      expect
        .soft(await intentOf(["sh", "-ec", `(${command}) >log`]), `in sh: ${command}`)
        .toBe(intent);
    }
});

/** Each program writes down the DB_PASS that it got. */
async function appWith(imported: string[], plain = {}) {
  const values = Object.fromEntries(imported.map((file) => [file, madeUp()]));
  const box = projectWith(
    Object.fromEntries(imported.map((file) => [file, `DB_PASS=${values[file]}\n`])),
    createSandbox(),
  );
  expect((await box.person(["import", "--remove"])).exitCode).toBe(0);
  for (const [file, text] of Object.entries(plain)) box.write(file, text);
  box.write("record", '#!/bin/sh\nprintf %s "${DB_PASS-unset}" > seen\n');
  await box.run("chmod", ["+x", "record"]);
  for (const name of ["vitest", "vite", "migrate", "phpunit"])
    box.install(name, box.path("record"));
  const lastSeen = () =>
    imported.find((file) => values[file] === box.read("seen")) ?? box.read("seen");
  /** The file whose value the command got, or else warden's status. */
  const got = async (command: string, caller = box.person, env = {}) => {
    const { exitCode } = await caller(["run", "--", ...command.split(" ")], { env });
    return exitCode === 0 ? lastSeen() : exitCode;
  };
  const table = async () => [
    await got("vitest"),
    await got("vite"),
    await got("vite build"),
    await got("migrate"),
  ];
  return { ...box, got, lastSeen, table };
}

test.each([
  [[".env"], {}, [".env", ".env", ".env", ".env"]],
  [[".env", ".env.test", ".env.production"], {}, [".env.test", ".env", 2, 2]],
  [[".env", ".env.production"], {}, [".env", ".env", 2, ".env"]],
  [[".env", ".env.prod"], {}, [".env", ".env", 2, ".env"]],
  [[".env", ".env.testing"], {}, [".env.testing", ".env", 2, 2]],
  [
    [".env", ".env.development"],
    {},
    [".env", ".env.development", ".env.development", ".env.development"],
  ],
  [[".env"], { ".env.test": "DB_PASS=test\n" }, ["unset", ".env", 2, 2]],
  [[".env.development"], { ".env.test": "DB_PASS=test\n" }, ["unset", ".env.development", 2, 2]],
  [
    [".env"],
    { ".env.test": "PORT=1\n", ".env.example": "DB_PASS=\n" },
    [".env", ".env", ".env", ".env"],
  ],
])(
  "with lanes for %j and the files %j, tests, a dev server, a build and the rest get %j",
  async (lanes, plain, wanted) => {
    expect(await (await appWith(lanes, plain)).table()).toEqual(wanted);
  },
);

test("what the caller names or sets leaves nothing to ask", async () => {
  const box = await appWith([".env", ".env.test"]);
  expect(await box.got("migrate", box.agent, { NODE_ENV: "development" })).toBe(".env");
  expect(await box.got("migrate", box.agent, { RAILS_ENV: "test" })).toBe(".env.test");
  expect(await box.got("migrate", box.agent, { DB_PASS: "mine" })).toBe("mine");
  expect((await box.agent(["run", "--", "migrate"])).stderr).toContain(
    "  warden run --env development -- COMMAND\n  warden run --env test -- COMMAND\n",
  );
});

test("an answer is kept for that command, and gives no agent production", async () => {
  const box = await appWith([".env", ".env.test", ".env.production"]);
  box.write("catalog.yaml", box.read("catalog.yaml").replace(/ *agents: \[\]\n/, ""));
  const answer = (command, ...answers) =>
    atTerminal(
      box,
      ["run", "--", ...command.split(" ")],
      answers.map((each) => ["Which environment", each]),
    );
  expect((await answer("migrate", "")).exitCode).toBe(2);
  const secret = madeUp();
  expect((await answer(`migrate ${secret}`, "nonsense", "t")).exitCode).toBe(0);
  expect(box.lastSeen()).toBe(".env.test");
  expect(await box.got(`migrate ${secret}`, box.agent)).toBe(".env.test");
  expect(await box.got("migrate down", box.agent)).toBe(2);
  const kept = join(box.home, ".local/state/warden/modes");
  expect(readdirSync(kept).map((name) => box.read(join(kept, name)))).toEqual(["test"]);

  box.write("Makefile", "ship:\n\tvite build\n");
  await answer("make ship", "production");
  expect(await box.got("make ship")).toBe(".env.production");
  expect(await box.got("make ship", box.agent)).toBe(2);
  box.write("Makefile", "ship:\n\tvite build\n\tmigrate\n");
  expect(await box.got("make ship")).toBe(2);
});

test("it is the same inside a session", async () => {
  const box = await appWith([".env", ".env.test"]);
  const inSession = (args, options) =>
    box.person(["session", "--", process.execPath, WARDEN, ...args], options);
  expect(await box.got("vitest", inSession)).toBe(".env.test");
  expect(await box.got("migrate", inSession)).toBe(2);
  await atTerminal(box, ["run", "--", "migrate"], [["Which environment", "dev"]]);
  expect(await box.got("migrate", inSession)).toBe(".env");
  expect((await inSession(["env"], {})).exitCode).toBe(7);
});

test("tests get the values of a .env.test in their own folder, and not those for development", async () => {
  const [live, shared, fixture] = [madeUp(), madeUp(), madeUp()];
  const box = projectWith({
    ".env": `DB_PASSWORD=${live}\nMAIL_KEY=${live}\nSHARED_KEY=${shared}\n`,
    "test/.env.test": `DB_PASSWORD=\nMAIL_KEY=${fixture}\n`,
    "package.json": JSON.stringify({ scripts: { test: "mocha" } }),
    "node_modules/.bin/mocha": '#!/bin/sh\necho "${DB_PASSWORD-unset} $MAIL_KEY $SHARED_KEY" > got',
  });
  await box.run("chmod", ["+x", "node_modules/.bin/mocha"]);
  await box.person(["import", "--remove"]);
  await box.person(["run", "--", "npm", "test"]);
  expect(box.read("got")).toBe(`unset ${fixture} ${shared}\n`);
  expect(await box.seen(["MAIL_KEY"], ["--env", "development"])).toEqual([live]);
});
