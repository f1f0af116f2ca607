import { readFileSync } from "node:fs";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";
import { OPENERS } from "./scripts/core-list.js";

const MAY_REVEAL = OPENERS.map(({ file }) => file);

const gone = MAY_REVEAL.find((file) => !readFileSync(file, "utf8").includes(".reveal()"));
if (gone) throw new Error(`docs/architecture.md lists ${gone}, which opens no value`);

const PACKED = {
  selector: "VariableDeclarator[id.type=ArrayPattern][init.type=ArrayExpression]",
  message: "Declare each variable on a line of its own.",
};
const WHO_CALLS = {
  selector: ":matches(BinaryExpression, SwitchCase) > Literal[value=/^(agent|person)$/]",
  message: "Only rules/ asks whether the caller is an agent.",
};
const WHICH_STORE = {
  selector: [
    ":matches(BinaryExpression, SwitchCase) > Literal[value=/^(local|openbao|kv1|kv2|dynamic)$/]",
    "MemberExpression[property.name=/^(engine|annotations)$/]",
  ].join(", "),
  message: "The broker asks what a source can do, and leaves annotations to the ledger.",
};

export default defineConfig(
  { ignores: ["dist", ".tools"] },
  js.configs.recommended,
  {
    files: ["src/**/*.ts", "scripts/**/*.ts", "bench/**/*.ts"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  { files: ["test/**/*.ts", "*.ts"], extends: [tseslint.configs.recommended] },
  {
    files: ["**/*.js"],
    languageOptions: {
      globals: { process: "readonly", require: "readonly", __dirname: "readonly", URL: "readonly" },
    },
  },
  {
    files: ["src/**/*.ts"],
    ignores: MAY_REVEAL,
    rules: {
      "no-restricted-properties": [
        "error",
        {
          property: "reveal",
          message: "docs/architecture.md lists the files that may open a Secret.",
        },
      ],
    },
  },
  // .dependency-cruiser.js holds the rules on imports.
  { files: ["src/**/*.ts"], rules: { "no-restricted-syntax": ["error", PACKED, WHO_CALLS] } },
  { files: ["src/rules/**/*.ts"], rules: { "no-restricted-syntax": ["error", PACKED] } },
  {
    files: ["src/broker/**/*.ts"],
    rules: { "no-restricted-syntax": ["error", PACKED, WHO_CALLS, WHICH_STORE] },
  },
  {
    files: ["src/{broker,harness,rules}/**/*.ts"],
    rules: { "no-restricted-globals": ["error", "process", "console"] },
  },
  {
    files: ["src/rules/**/*.ts"],
    rules: { "@typescript-eslint/switch-exhaustiveness-check": "error" },
  },
);
