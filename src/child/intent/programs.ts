// What programs and tasks are for, by their names. A pattern matches the first words of a command, without its options.
import { DEFAULT_ENVIRONMENT } from "../../model/catalog/layers.js";

export const TEST = "test";
export const DEV = DEFAULT_ENVIRONMENT;
export const BUILD = "production";

const startsWith = (...patterns: string[]): RegExp =>
  new RegExp(`^(?:${patterns.join("|")})(?: |$)`);

/** The first that matches counts. */
export const PURPOSES: [pattern: RegExp, mode: string][] = [
  [
    startsWith(
      "vitest|jest|_?mocha|ava|tap|tape|uvu|jasmine|karma|qunit|cucumber(-js)?|wdio|testcafe|nightwatch|bats",
      "start-server-and-test|cypress (run|open)|cargo (t|nextest)|gotestsum|ginkgo|ctest",
      "pytest|py\\.test|unittest|nose2|tox|nox|behave|rspec|phpunit|pest|paratest|behat|codecept|artisan dusk",
    ),
    TEST,
  ],
  [
    startsWith(
      "vite( \\S+)* build|(nuxt|nuxi) generate|(next|expo) export|webpack( build| bundle)?$|rollup|esbuild|tsup",
      "artisan (optimize|config:cache)|(rails|rake) assets:precompile",
    ),
    BUILD,
  ],
  [
    startsWith(
      "vite(?! preview)|next$|parcel(?! build)|webpack-dev-server|nodemon|ts-node-dev|tsx watch|air|cargo watch",
      "(ng|webpack|rspack|vue-cli-service|artisan|symfony|trunk) serve|(react-scripts|craco|expo) start",
      "(manage|django|django-admin) runserver\\w*|flask run|rails (s|server)|symfony server:start",
    ),
    DEV,
  ],
];

/** Options that make a program a test runner or a dev server. */
export const PURPOSE_OPTIONS: [program: RegExp, option: RegExp, mode: string][] = [
  [/^(node|tsx)$/, /^--test$/, TEST],
  [/^(node|tsx|bun|deno|nest|uvicorn|gunicorn|hypercorn)$/, /^--(watch|hot|reload)$/, DEV],
  [/^php$/, /^-S$/, DEV],
];

/** Their first operand names a task. */
export const TAKES_TASK = startsWith(
  "go|cargo|deno|dotnet|mix|swift|hatch|composer|rails|artisan|manage|django|django-admin|fastapi|playwright",
  "next|nuxt|nuxi|astro|remix|react-router|svelte-kit|gatsby|ng|nest|parcel|rsbuild|rspack|ember|storybook",
  "react-scripts|craco|vue-cli-service|wrangler|netlify|vercel",
);

/** Each of their operands does. */
export const TAKES_TASKS = startsWith("mvnw?|gradlew?|sbt|rake|just|task|mise|gulp|grunt");

/** The first that matches counts. */
export const TASK_NAMES: [pattern: RegExp, mode: string][] = [
  [/^(build|bundle|assemble|package|bootJar)($|[:_-])/, BUILD],
  [/(^|[:_-])(tests?|e2e|specs?)($|[:_-])|^(coverage|verify|integrationTest)$/, TEST],
  [/^(dev|develop)($|[:_-])|:dev$|^(spring-boot:run|bootRun|quarkusDev)$/, DEV],
];

/** They start the command that follows. */
export const WRAPPERS = startsWith(
  "env|cross-env|exec|command|time|nice|nohup|timeout \\S+|xvfb-run|npx|pnpx|bunx|corepack|c8|nyc|dotenv( run)?|env-cmd",
  "(bundle|composer) exec|direnv exec \\S+|(uv|poetry|pipenv|pdm|hatch|rye|coverage|dotenvx|warden) run|uvx|spring",
  "node|python|php|ruby",
);

/** The options whose value is the next word: long ones of any program, and short ones by program. */
export const TAKES_VALUE =
  /^--(prefix|dir|directory|cwd|filter|workspace|package|project|require|import|loader|with|group|extra|env|env-file|mode|names)$/;
export const SHORT_TAKES_VALUE = new Map(
  Object.entries({
    npm: "wC",
    pnpm: "CF",
    bun: "F",
    npx: "p",
    node: "erp",
    python: "cWX",
    uv: "p",
    env: "uC",
    nice: "n",
    timeout: "sk",
    make: "Cf",
    turbo: "F",
    concurrently: "nc",
    dotenv: "cefv",
    "env-cmd": "ef",
  }),
);

/** How frameworks are told their mode. */
export const MODE_VARIABLE = /^(?:NODE|RAILS|RACK|APP|MIX|FLASK)_ENV$/;
