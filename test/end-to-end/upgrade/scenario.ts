// What the recorder of a fixture and its test agree on.
/** Stands for the folder that a fixture was recorded in, or is unpacked to. */
export const ROOT = "FIXTURE_ROOT";
export const INSTRUCTIONS = "# Our rules\n";

export const VALUES = Object.fromEntries(
  ["first", "second", "password", "maps", "retired", "imported", "proposed"].map((name) => [
    name,
    `made-up-${name}-value-0123`,
  ]),
);

/** What these printed under the release, they must still print. They may print more. */
export const REPORTS = [
  "list",
  "history npm-publish",
  "history retired",
  "taint",
  "review list",
  "access db --fingerprint",
  "audit --since 9999d",
];
