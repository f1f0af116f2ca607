import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { execaSync } from "execa";
import { findOrInstall, findPostgres, install } from "../../support/tools.js";

const PREFIX = resolve(import.meta.dirname, "../../../.tools/apps");
const PACKAGES =
  "jest@30 vite@8 next@16 react@19 react-dom@19 pnpm@12 prisma@6 turbo@2 cross-env@10";

export const MODULES = join(PREFIX, "node_modules");

function installPackages() {
  if (existsSync(join(MODULES, ".bin/prisma"))) return MODULES;
  execaSync(
    "npm",
    ["install", "--prefix", PREFIX, "--no-audit", "--no-fund", ...PACKAGES.split(" ")],
    {
      stdio: "inherit",
    },
  );
  // These fetch their native programs on first use.
  for (const program of ["pnpm", "prisma"])
    execaSync(join(MODULES, ".bin", program), ["-v"], { env: { CHECKPOINT_DISABLE: "1" } });
  return MODULES;
}

/** Once installed, they are found without a network. */
export const TOOLS = {
  packages: installPackages,
  postgres: findPostgres,
  make: () => findOrInstall(["make"], "make"),
  direnv: () => findOrInstall(["direnv"], "direnv"),
  zsh: () => findOrInstall(["zsh"], "zsh"),
  fish: () => findOrInstall(["fish"], "fish"),
  go: () => findOrInstall(["go"], "go-nocgo"),
  python: () => install("python", "python-dotenv"),
  compose: () => findOrInstall(["docker-compose"], "docker-compose"),
};
