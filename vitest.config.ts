import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const shared = {
  testTimeout: 60_000,
  hookTimeout: 120_000,
  globalSetup: "test/support/global-setup.ts",
};

/** These replace modules, so each needs a worker of its own. */
const MOCKING = [
  "test/credentials/folder-watch.test.ts",
  "test/harness/setup/upgrade.test.ts",
  "test/harness/routes-{claude,codex}.test.ts",
];

export default defineConfig({
  test: {
    // Many tests wait for a server or a timer, so there are more workers than cores.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        test: {
          ...shared,
          name: "main",
          // Each worker then loads a module once.
          isolate: false,
          globalSetup: [shared.globalSetup, "test/support/code-cache.ts"],
          include: ["test/**/*.test.ts"],
          exclude: ["test/end-to-end/{apps,clients,faults,harnesses}/**", ...MOCKING],
        },
      },
      { test: { ...shared, name: "mocking", include: MOCKING } },
      {
        test: {
          ...shared,
          name: "apps",
          include: ["test/end-to-end/apps/*.test.ts"],
          testTimeout: 180_000,
        },
      },
      {
        test: {
          ...shared,
          name: "faults",
          include: ["test/end-to-end/faults/*.test.ts"],
          fileParallelism: false,
        },
      },
      {
        test: {
          ...shared,
          name: "clients",
          include: ["test/end-to-end/clients/*.test.ts"],
          testTimeout: 120_000,
          fileParallelism: false,
        },
      },
      {
        test: {
          ...shared,
          name: "harnesses",
          include: ["test/end-to-end/harnesses/*.test.ts"],
          globalSetup: "test/end-to-end/harnesses/support/global-setup.ts",
          testTimeout: 180_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
