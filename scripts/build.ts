import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { unicodeEscape } from "../src/text/text.js";
import { checkBlockManifest } from "./check-block.js";
import { noticesFor } from "./notices.js";

const { version } = JSON.parse(readFileSync("package.json", "utf8")) as { version: string };

/** Each chunk costs two reads and a compilation, so what is used together goes together. Each gets what it imports. */
const CHUNKS = {
  main: /src\/(cli\/main|audit\/(log|secret-files)|catalog\/load|model\/(catalog\/catalog|marker|duration|key-files|secret)|os\/(git|which))\.ts$/,
  cli: /node_modules\/commander\/|src\/(cli\/(start|program|commands\/deliver\/(access|run)|delivery\/hand-over)|broker\/(broker|access\/permit-lanes))\.ts$/,
  child: /src\/child\/(environment|signals|start-failure)\.ts$/,
  limits: /src\/stores\/ledger\/limits\.ts$/,
  local: /src\/stores\/(local\/store|fingerprint)\.ts$/,
  server: /src\/stores\/openbao\/(store|connection\/client)\.ts$/,
  ledger: /src\/(stores\/ledger\/ledger|model\/history\/taint|rules\/recovery)\.ts$/,
  describe: /src\/(cli\/commands\/lanes\/(list|show)|broker\/lanes\/describe)\.ts$/,
  unbash: /node_modules\/unbash\//,
  words: /src\/detect\/(words|names)\.ts$/,
  detector: /src\/detect\/(parts|stored|stretches)\.ts$/,
  masker: /src\/mask\/masker\.ts$/,
  credentials: /src\/credentials\/(locate|project-files|read)\.ts$/,
  contents: /src\/credentials\/contents\.ts$/,
  exec: /src\/cli\/delivery\/exec\.ts$/,
  "session-client": /src\/session\/pipes\/client\.ts$/,
  hosts: /src\/broker\/access\/bound\.ts$/,
  proxies: /src\/(broker\/access\/proxied|proxy\/caller-side)\.ts$/,
  mode: /src\/(cli\/delivery\/choose-mode|broker\/access\/kept-modes)\.ts$/,
  env: /src\/(cli\/(commands\/deliver\/env|delivery\/print-env)|broker\/access\/exports)\.ts$/,
  write: /src\/(broker\/write\/(put|queue)|cli\/report\/write)\.ts$/,
};

/** A function for launch.ts to call, in ASCII, which V8 takes without decoding or copying. */
function loadable(code: string): string {
  return `(function(exports,require,module,__dirname){${code.replace(/[\u0080-\uffff]/g, unicodeEscape)}\n})`;
}

checkBlockManifest();
rmSync("dist", { recursive: true, force: true });

const { output } = await build({
  write: false,
  input: "src/cli/main.ts",
  platform: "node",
  preserveEntrySignatures: "allow-extension",
  external: ["@lydell/node-pty"],
  checks: { ineffectiveDynamicImport: false },

  transform: {
    target: "node20",
    define: {
      WARDEN_VERSION: JSON.stringify(version),
      // Or ws would look for native add-ons beside the bundle.
      "process.env.WS_NO_BUFFER_UTIL": "true",
      "process.env.WS_NO_UTF_8_VALIDATE": "true",
    },
  },
  output: {
    dir: "dist",
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
    dynamicImportInCjs: false,
    codeSplitting: { groups: Object.entries(CHUNKS).map(([name, test]) => ({ name, test })) },
    minify: true,
    comments: false,
  },
});

const chunks = output.filter((file) => file.type === "chunk");
mkdirSync("dist");
for (const { fileName, code } of chunks) writeFileSync(`dist/${fileName}`, loadable(code));
writeFileSync("dist/NOTICES.txt", noticesFor(chunks.flatMap(({ moduleIds }) => moduleIds)));

const buildId = createHash("sha256");
for (const { code } of chunks) buildId.update(code);

await build({
  input: "src/cli/launch.ts",
  platform: "node",
  transform: {
    target: "node20",
    define: { BUILD_ID: JSON.stringify(buildId.digest("hex").slice(0, 16)) },
  },
  output: { file: "dist/launch.cjs", format: "cjs", strict: true, minify: true },
});
