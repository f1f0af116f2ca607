export const NOBODY = 65534;
export const isRoot = process.getuid() === 0;

/** Goes before a command that should not run as root. The capability lets it read under a folder that only root may enter. */
export const UNPRIVILEGED = isRoot
  ? [
      "setpriv",
      `--reuid=${NOBODY}`,
      `--regid=${NOBODY}`,
      "--clear-groups",
      "--inh-caps=+dac_read_search",
      "--ambient-caps=+dac_read_search",
    ]
  : [];
