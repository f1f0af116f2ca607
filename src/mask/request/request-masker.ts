import type { NamedSecret, Secret } from "../../model/secret.js";
import { finderFor, Masker } from "../masker.js";

export class RequestMasker {
  readonly counts = new Map<string, number>();
  readonly #values: NamedSecret[] = [];

  learn(values: readonly NamedSecret[]): void {
    this.#values.push(...values);
  }

  pass(secret: Secret): void {
    this.#values.splice(0, Infinity, ...this.#values.filter((each) => !each.secret.equals(secret)));
  }

  mask(body: Buffer): Buffer {
    const hide = (_: string, value: unknown): unknown =>
      typeof value === "string" ? this.maskText(value) : value;
    return Buffer.from(JSON.stringify(JSON.parse(body.toString(), hide)));
  }

  maskText(text: string): string {
    const masker = new Masker(finderFor(this.#values));
    return Buffer.concat([masker.write(Buffer.from(text)), masker.end()]).toString();
  }
}
