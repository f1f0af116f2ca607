import { readFileSync } from "node:fs";

function rows(name: string): string[][] {
  const lines = readFileSync(new URL(name, import.meta.url), "utf8").split("\n");
  return lines
    .filter((line) => /^[^#]/.test(line))
    .map((line) => line.split("|").map((cell) => cell.trim()));
}

const list = (cell = ""): string[] => cell.split(" ").filter(Boolean);

export const sampleLanes = rows("lanes.txt").map(
  ([id = "", owner = "", title = "", keywords, variables]) => {
    const env = Object.fromEntries(list(variables).map((name) => [name, name.toLowerCase()]));
    const served = variables
      ? { path: `${owner}/${id}`, env }
      : { route: `https://wiki.example.com/${id}` };
    return { id, title, keywords: list(keywords), owner, ...served };
  },
);

/** `lane` is undefined where none fits. */
export const needs = rows("needs.txt").map(([lane, need = ""]) => ({
  lane: lane === "-" ? undefined : lane,
  need,
}));

/** `rewords` is undefined for a lane that is new. */
export const newLanes = rows("pairs.txt").map(([rewords, id = "", title = "", keywords]) => ({
  rewords: rewords === "-" ? undefined : rewords,
  entry: { id, title, keywords: list(keywords), path: `new/${id}`, env: { TOKEN: "token" } },
}));
