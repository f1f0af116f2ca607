import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { type Fields, Secret } from "../../model/secret.js";
import { LOCAL_TOKEN_PREFIX, type Store } from "../../model/store.js";
import { shellWord } from "../../model/text.js";
import { hijacksProcess } from "../../model/variables.js";
import { openStore } from "../../stores/open.js";
import type { Source } from "./deliver.js";

const ID = "a wrapped value";

/** The content of the wrapping token on stdin. With a lane, that names the variables and its limits apply. */
export function wrappedSource(
  context: Context,
  lane: ServedLane | undefined,
  field: string | undefined,
): Source {
  let store: Promise<Store>;
  return {
    // Nothing proves where a token's content came from.
    subject: {
      ...lane,
      id: lane?.id ?? ID,
      risk: "high",
      invocation: `warden unwrap${lane ? ` ${shellWord(lane.id)}` : ""}`,
    },
    store: () => store,
    async fetch() {
      const token = await readToken(context);
      store = openStore(context, {
        store: token.startsWith(LOCAL_TOKEN_PREFIX) ? "local" : "openbao",
        lanes: [],
      });
      const held = await (await store).unwrap(new Secret(token));
      const values = new Map([...held].filter(([name]) => field === undefined || name === field));
      const named = Object.values({ ...lane?.env, ...lane?.files });
      if (values.size === 0 || (lane && ![...values.keys()].some((name) => named.includes(name)))) {
        const message = `the token held ${field === undefined ? "none of the fields asked for" : `no field ${field}`}, and is now spent`;
        throw new WardenError(
          "missing",
          message,
          `ask for a new one; it held: ${[...held.keys()].join(", ")}`,
        );
      }
      return {
        lane: lane ?? { id: ID, env: variablesFor(values) },
        values,
        secretFields: values,
        version: undefined,
        storedAsHighRisk: true,
      };
    },
  };
}

async function readToken({ io }: Context): Promise<string> {
  const token = new TextDecoder().decode(await io.readStdin(4096)).trim();
  if (/^[\w.=+/-]+$/.test(token)) return token;
  const cause = token === "" ? "stdin is empty" : "stdin holds more than a wrapping token";
  throw new WardenError("usage", cause, "pipe in the token alone, as `warden access LANE --wrap` prints it");
}

/** Each field's name in capitals. The sender chose those, so one that would hijack the child or clash gets a prefix. */
function variablesFor(values: Fields): Record<string, string> {
  const variables = new Map<string, string>();
  for (const field of values.keys()) {
    let name = field.toUpperCase().replace(/\W/g, "_");
    if (!/^[A-Z_]/.test(name) || hijacksProcess(name)) name = `SECRET_${name}`;
    while (variables.has(name) || hijacksProcess(name)) name += "_";
    variables.set(name, field);
  }
  return Object.fromEntries(variables);
}
