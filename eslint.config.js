import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

/** Every file that may open a Secret. A reviewer who reads these has seen all that handles a value. */
const MAY_REVEAL = [
  "src/model/secret.ts",
  "src/child/environment.ts",
  "src/child/private-files.ts",
  "src/cli/delivery/{hand-over,print-env}.ts",
  "src/stores/fingerprint.ts",
  "src/broker/access/render.ts",
  "src/mask/forms/forms.ts",
  "src/mask/request/text-search.ts",
  "src/mask/request/known-values.ts",
  "src/stores/openbao/connection/client.ts",
  "src/stores/local/records.ts",
  "src/stores/proposals/format.ts",
  "src/stores/proposals/request.ts",
  "src/catalog/dotenv/restore.ts",
  "src/session/pipes/wire.ts",
  "src/detect/stored.ts",
  "src/broker/allow.ts",
  "src/proxy/bound-value.ts",
  "src/proxy/proxies.ts",
  "src/proxy/https/{aws,substitute}.ts",
  "src/proxy/postgres/{listener,target}.ts",
  "src/proxy/ssh/agent.ts",
];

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
      globals: { process: "readonly", require: "readonly", __dirname: "readonly" },
    },
  },
  {
    files: ["src/**/*.ts"],
    ignores: MAY_REVEAL,
    rules: {
      "no-restricted-properties": [
        "error",
        { property: "reveal", message: "Only the files in MAY_REVEAL may open a Secret." },
      ],
    },
  },
  // .dependency-cruiser.js holds the rules on imports.
  {
    files: ["src/**/*.ts"],
    ignores: ["src/rules/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: ":matches(BinaryExpression, SwitchCase) > Literal[value=/^(agent|person)$/]",
          message: "Only rules/ asks whether the caller is an agent.",
        },
      ],
    },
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
