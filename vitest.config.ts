import { defineConfig } from "vitest/config";

const shared = {
  testTimeout: 60_000,
  hookTimeout: 120_000,
  globalSetup: "test/support/global-setup.ts",
};

export default defineConfig({
  test: {
    // Most tests wait for a process of their own, so no core has to be left free.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...shared,
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: ["test/end-to-end/{apps,clients,faults,harnesses}/**"],
        },
      },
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
