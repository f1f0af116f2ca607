// The host behind the proxies in suites/proxy.ts. It answers only a request that has the real value.
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { join } from "node:path";
import { Readable } from "node:stream";

const [folder = "", value = ""] = process.argv.slice(2);
const [cert, key] = ["host.pem", "host.key"].map((name) => readFileSync(join(folder, name)));
/** Like a package or an image: a mebibyte that does not compress. */
const block = process.getBuiltinModule("node:crypto").randomBytes(1024 * 1024);

createSecureServer({ cert, key, allowHTTP1: true }, ({ url, headers }, response) => {
  const mebibytes = Number(/^\/download\/(\d+)/.exec(url)?.[1] ?? 0);
  if (headers.authorization !== `Bearer ${value}`) response.writeHead(401).end();
  else if (mebibytes === 0) response.end('{"id":"ch_1","paid":true}\n');
  else {
    response.writeHead(200, {
      "content-type": "application/octet-stream",
      "content-length": mebibytes * block.length,
    });
    Readable.from(Array.from({ length: mebibytes }, () => block)).pipe(response);
  }
}).listen(443, "127.0.0.1", () => console.log("listening"));
