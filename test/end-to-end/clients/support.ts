import { networkInterfaces } from "node:os";
import { createSandbox } from "../../support/sandbox.js";
import { certificateForFile } from "../../proxy/support.js";

if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
  throw new Error("These tests need a network with only loopback: run `npm run test:clients`.");

export const certificate = certificateForFile();

/** A project whose one lane has these variables. `exec` runs a shell's script with it, as an agent. */
export async function boundProject(values, lane, env = {}) {
  const variables = Object.fromEntries(Object.keys(values).map((name) => [name, name]));
  const box = createSandbox(
    {
      lanes: [
        { id: "lane", path: "lane", [lane.files ? "files" : "env"]: variables, hosts: lane.hosts },
      ],
    },
    { NODE_EXTRA_CA_CERTS: certificate.root, ...env },
  );
  for (const [name, value] of Object.entries(values)) await box.put("lane", value, "--field", name);
  const exec = (script) => box.agent(["access", "lane", "--exec", "--", "sh", "-ec", script]);
  const uses = async () =>
    JSON.parse((await box.person(["audit", "--json"])).stdout).filter(
      ({ host }) => host !== undefined,
    );
  return { ...box, exec, uses };
}
