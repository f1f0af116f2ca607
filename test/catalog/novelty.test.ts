import { expect, test } from "vitest";
import { assess } from "../../src/catalog/search/novelty.js";
import { localAssessor } from "../../src/catalog/search/word-vectors.js";
import { newLanes, sampleLanes } from "./sample/index.js";
import { catalogOf, NPM } from "./support.js";

const gate = { assessor: localAssessor, overlap: 0.88, duplicate: 0.97 };
const judge = (entry: object, entries: object[], assessor = localAssessor) =>
  assess(catalogOf([entry]).lanes[0], catalogOf(entries).lanes, { ...gate, assessor });
const scoring = (score: number) => async (_, lanes) => lanes.map(() => score);

test("every model-labelled rewording overlaps its lane, in a large catalog or alone with it", async () => {
  for (const { entry, rewords } of newLanes.filter(({ rewords }) => rewords)) {
    for (const among of [sampleLanes, sampleLanes.filter(({ id }) => id === rewords)]) {
      const { verdict, nearest } = await judge(entry, among);
      expect([verdict, nearest[0]]).toEqual(["overlap", rewords]);
    }
  }
});

test("four in five of the lanes that are new are novel", async () => {
  const fresh = newLanes.filter(({ rewords }) => !rewords);
  const verdicts = await Promise.all(fresh.map(({ entry }) => judge(entry, sampleLanes)));
  expect(
    verdicts.filter(({ verdict }) => verdict === "novel").length / fresh.length,
  ).toBeGreaterThanOrEqual(0.8);
});

test("a word for a kind of thing makes no overlap in a small catalog", async () => {
  const lane = (id, title) => ({ id, title, path: id, env: { A: "a" } });
  const among = [NPM, lane("staging-db", "Staging Postgres database")];
  expect((await judge(lane("users-db", "Login for the users database"), among)).verdict).toBe(
    "novel",
  );
});

const otherField = { id: "new", env: { A: "other" } };
test.each([
  ["the same path and fields", { id: "new", env: { OTHER_NAME: "token" } }, 0, "duplicate"],
  ["0.97 on the same path", otherField, 0.97, "duplicate"],
  ["just under it", otherField, 0.969, "overlap"],
  ["1 on another path", { id: "new", path: "staging/npm" }, 1, "overlap"],
  ["1 on another mount", { id: "new", mount: "staging" }, 1, "overlap"],
  ["0.88", otherField, 0.88, "overlap"],
  ["just under that", otherField, 0.879, "novel"],
])("%s", async (_, difference, score, verdict) => {
  expect(await judge({ ...NPM, ...difference }, [NPM], scoring(score))).toMatchObject({
    verdict,
    nearest: [NPM.id],
  });
});

test("drafts are not compared", async () => {
  expect((await judge({ ...NPM, id: "new" }, [{ ...NPM, status: "draft" }])).verdict).toBe("novel");
});

test("a failed assessor gives unknown, and its error is not repeated", async () => {
  const assessment = await judge({ ...NPM, ...otherField }, [NPM], () =>
    Promise.reject(new Error("canary")),
  );
  expect(assessment.verdict).toBe("unknown");
  expect(JSON.stringify(assessment)).not.toContain("canary");
});
