import nodeVault from "node-vault";
import type { ServerClient } from "./client.js";
import type { ServerRequest } from "./request.js";

/**
 * node-vault on warden's client. Its own transport puts the token in errors and debug output, and
 * follows redirects from TLS to plain HTTP. It is slow to load, so only administration imports it.
 */
export function nodeVaultOn(client: ServerClient): nodeVault.client {
  const send = async (request: {
    method: ServerRequest["method"];
    path: string;
    json?: object;
  }): Promise<object> => {
    const { method, path, json: body } = request;
    return {
      statusCode: 200,
      body: await client.send({ method, path: path.slice(1), body, repeatable: true }),
    };
  };
  const options = { debug: () => undefined, "request-promise": { defaults: () => send } };
  return nodeVault(options);
}
