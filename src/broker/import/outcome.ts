// What became of each lane in an import, by name.
import { locate } from "../../model/store.js";
import type { StoredLane } from "./store-lanes.js";

export interface ImportedLane {
  id: string;
  path: string;
  dotenv?: string;
  variables: string[];
  public: string[];
  /** Fields that the store did not have, or had another value for. */
  added: string[];
  /** Variables whose stored value gave way, and the version that has the old ones (0 on KV v1). */
  replaced?: { variables: string[]; version: number };
  /** The id of the write, if it waits for a person. */
  proposal?: string;
  /** Why the new lane is a draft. */
  waits?: string;
  /** A new lane that no agent may use. */
  isClosed?: true;
}

export function describeStored({
  plan,
  added,
  replaced,
  written,
  waits,
}: StoredLane): ImportedLane {
  const { lane, values, entry } = plan;
  return {
    id: lane.id,
    path: locate(lane),
    dotenv: lane.dotenv,
    variables: [...values.values()].map(({ name }) => name),
    public: lane.public ?? [],
    added,
    replaced:
      replaced.length > 0 && written?.version !== undefined
        ? { variables: replaced, version: Math.max(0, written.version - 1) }
        : undefined,
    proposal: written?.proposal,
    waits,
    isClosed: (entry && lane.agents?.length === 0) || undefined,
  };
}
