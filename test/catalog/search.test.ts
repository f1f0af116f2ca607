import { expect, test } from "vitest";
import { searchLanes } from "../../src/catalog/search/search.js";
import { needs, sampleLanes } from "./sample/index.js";
import { catalogOf } from "./support.js";

const { lanes } = catalogOf(sampleLanes);
const first = (need: string, among = lanes) => searchLanes(among, need)[0]?.lane.id;

test("at least 90% of the model-labelled needs have their lane in first place", () => {
  const answerable = needs.filter(({ lane }) => lane);
  const right = answerable.filter(({ lane, need }) => first(need) === lane);
  expect([lanes.length, answerable.length]).toEqual([100, 73]);
  expect(right.length / answerable.length).toBeGreaterThanOrEqual(0.9);
});

test("a need that no lane meets gets no hit that covers most of it", () => {
  for (const { need } of needs.filter(({ lane }) => !lane)) {
    expect(searchLanes(lanes, need)[0]?.coverage ?? 0, need).toBeLessThanOrEqual(0.5);
  }
});

test("every id finds its own lane", () => {
  expect(lanes.map(({ id }) => first(id))).toEqual(lanes.map(({ id }) => id));
});

test.each([
  ["a swapped pair", "strpie refund", "stripe-live"],
  ["a short swapped pair", "nmp pubilsh", "npm-publish"],
  ["a word form", "geocoded", "google-maps"],
  ["a variable", "tf_token", "terraform-cloud"],
  ["an owner", "people", "payroll"],
  ["the start of a word", "salesf", "salesforce"],
  ["two words run together", "upload sourcemaps", "sentry-release"],
  ["a short form", "k8s prod", "k8s-prod"],
])("copes with %s", (_, need, id) => expect(first(need)).toBe(id));

test("a typo is mended before its word is stemmed", () => {
  const { lanes: two } = catalogOf([
    { id: "a", title: "Publishes packages", route: "x" },
    { id: "b", title: "Production database", route: "x" },
  ]);
  expect([first("pubish", two), first("pakage", two), first("databse", two)]).toEqual([
    "a",
    "a",
    "b",
  ]);
});

test("finds titles in other scripts, with or without accents", () => {
  const { lanes: world } = catalogOf([
    { id: "a", title: "Clé de déploiement", route: "x" },
    { id: "b", title: "Пароль базы данных", route: "x" },
    { id: "c", title: "本番データベースの鍵", route: "x" },
  ]);
  expect(["deploiement", "ПАРОЛЬ", "データベース"].map((need) => first(need, world))).toEqual([
    "a",
    "b",
    "c",
  ]);
});

test.each(["", "???", "the", "constructor __proto__"])("%j finds nothing", (need) =>
  expect(first(need)).toBeUndefined(),
);
