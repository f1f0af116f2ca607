import { execa } from "execa";

/** Starts git, a token helper and the like. Import it late: execa is slow to load, and most calls start none. */
export const startHelper = execa({
  extendEnv: false,
  // Its errors and its verbose mode would repeat arguments and output.
  reject: false,
  verbose: "none",
  cleanup: false,
});
