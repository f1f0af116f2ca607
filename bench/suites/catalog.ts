import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { searchLanes } from "../../src/catalog/search/search.js";
import type { Lane } from "../../src/model/catalog/catalog.js";
import { needs, sampleLanes } from "../../test/catalog/sample/index.js";
import { compare, type Job, target } from "../measure.js";
import type { Project, Workbench } from "../workbench.js";

/** Copies of the sample catalog, each for a team whose made-up name widens the vocabulary. */
function lanes(amount: number): object[] {
  return Array.from({ length: amount }, (_, at) => {
    const lane = sampleLanes[at % sampleLanes.length] as (typeof sampleLanes)[number];
    if (at < sampleLanes.length) return lane;
    const team = `team${at.toString(36)}`;
    const place = "path" in lane ? { path: `${team}/${lane.id}` } : {};
    return { ...lane, id: `${lane.id}-${team}`, title: `${lane.title} for ${team}`, ...place };
  });
}

export function run(workbench: Workbench): void {
  const answerable = needs.filter(({ lane }) => lane);
  const right = answerable.filter(
    ({ lane, need }) => searchLanes(sampleLanes as unknown as Lane[], need)[0]?.lane.id === lane,
  );
  target(
    `the share of ${answerable.length} model-labelled needs right in first place`,
    right.length / answerable.length,
    { atLeast: 0.9 },
  );

  const [one, thousand, large] = [1, 1000, 10_000].map((amount) => {
    const project = workbench.project({ lanes: lanes(amount) });
    project.run(
      ["put", "npm-publish", "--message", "for the benchmark"],
      "made-up-benchmark-value",
    );
    return project;
  }) as [Project, Project, Project];
  const access = (project: Project, size: string): Job =>
    project.agent(`access --exec, ${size}`, ["access", "npm-publish", "--exec", "--", "true"]);
  const add =
    (name: string) =>
    (at: number): string[] => [
      "catalog",
      "add",
      "--id",
      `${name}${at}`,
      "--title",
      `Publishes the ${name}${at} package`,
      "--path",
      `new/${name}${at}`,
      "--env",
      "TOKEN=token",
    ];
  const jobs = (project: Project, size: string): Job[] => [
    access(project, size),
    project.agent(`find, ${size}`, ["find", "publish", "this", "pakage"]),
    project.person(`catalog add, ${size}`, add("person")),
    project.agent(`catalog add by an agent, ${size}`, add("agent")),
  ];

  const [base = NaN, ...times] = compare("Catalog size", [
    access(one, "1 lane"),
    ...jobs(thousand, "1,000 lanes"),
  ]);
  ["access", "find", "catalog add", "an agent's catalog add"].forEach((name, at) => {
    target(`${name} with 1,000 lanes over access with one`, (times[at] ?? NaN) / base, {
      atMost: at === 0 ? 1.25 : 2,
    });
  });

  const afterEdit = (project: Project, size: string): Job => ({
    ...access(project, `${size}, first call after an edit`),
    prepare: () => appendFileSync(join(project.cwd, "catalog.yaml"), "# edited\n"),
  });
  const [small = NaN, big = NaN] = compare(
    "Parsing",
    [afterEdit(thousand, "1,000 lanes"), afterEdit(large, "10,000 lanes")],
    3,
  );
  const growth = compare("Ten times the lanes", jobs(large, "10,000 lanes"), 5).map(
    (time, at) => time / (times[at] ?? NaN),
  );
  target("the largest growth from 1,000 to 10,000 lanes", Math.max(big / small, ...growth), {
    atMost: 10,
  });
}
