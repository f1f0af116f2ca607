import type { Parcel } from "../../broker/access/read-lane.js";
import { inheritedSecrets } from "../../child/environment.js";
import { runChild } from "../../child/run.js";
import type { Context } from "../../context.js";
import type { Secret } from "../../model/secret.js";
import { keepAlive } from "./leases.js";

interface Options {
  masked: boolean;
  keepToken: boolean;
}

/** Runs the caller's command with the parcels in its environment, and returns its status. */
export async function deliverToCommand(
  context: Context,
  parcels: readonly Parcel[],
  { masked, keepToken }: Options,
): Promise<number> {
  const variables = (kind: "env" | "files", from: "values" | "secretFields"): [string, Secret][] =>
    parcels.flatMap((parcel) =>
      Object.entries(parcel.lane[kind] ?? {}).flatMap(([variable, field]): [string, Secret][] => {
        const value = parcel[from].get(field);
        return value ? [[variable, value]] : [];
      }),
    );
  const hidden = [...variables("env", "secretFields"), ...variables("files", "secretFields")];
  const tokens = keepToken ? inheritedSecrets(context.env) : [];
  const stops = parcels.map((parcel) => keepAlive(parcel, context.io));
  try {
    return await runChild(context, {
      command: context.childCommand,
      env: new Map(variables("env", "values")),
      files: new Map(variables("files", "values")),
      masked: masked ? [...hidden.map(([name, secret]) => ({ name, secret })), ...tokens] : [],
      keepToken,
    });
  } finally {
    for (const stop of stops) stop();
  }
}
