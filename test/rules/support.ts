export const agent = { kind: "agent", id: "bot", marker: "WARDEN_AGENT_ID" };
export const person = { kind: "person", id: "ann" };

export const laneOf = (keys = {}) => ({
  id: "api",
  engine: "kv2",
  mount: "secret",
  path: "api",
  risk: "high",
  env: { KEY: "key" },
  ...keys,
});

export const catalogOf = (lanes, keys = {}) => ({
  file: "catalog.yaml",
  store: "openbao",
  writes: "conflicts",
  lanes,
  ...keys,
});
