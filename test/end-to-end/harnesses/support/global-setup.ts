import { networkInterfaces } from "node:os";

/** Several tests show a leak on purpose, and harnesses call home. */
export default function setup() {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some((address) => !address?.internal))
    throw new Error(
      "These tests need a network that has only loopback: use `npm run test:harnesses`.",
    );
}
