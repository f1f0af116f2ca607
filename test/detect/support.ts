import { RequestMasker } from "../../src/mask/request/request-masker.js";
import { Secret } from "../../src/model/secret.js";

/** What the model gets of a text, with `#` for each marker, in a session that was given these stored values. */
export function seenByModel(text: string, stored: Record<string, string> = {}): string {
  const masker = new RequestMasker();
  masker.learn(
    Object.entries(stored).map(([name, value]) => ({ name, secret: new Secret(value) })),
  );
  const body = masker.mask(
    Buffer.from(JSON.stringify({ messages: [{ role: "user", content: text }] })),
  );
  return JSON.parse(body.toString()).messages[0].content.replace(/\[warden:masked [^\]]*\]/g, "#");
}
