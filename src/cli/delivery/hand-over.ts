import { appendFileSync } from "node:fs";
import type { Grant } from "../../broker/access/deliver.js";
import { formatDuration, timeToSeconds } from "../../model/duration.js";
import { isTerminal } from "../../os/terminal.js";
import type { Cli } from "../cli.js";
import type { Io } from "../io.js";
import type { OutTarget } from "./out.js";

/** The deliveries that end with the call: all but `--exec`. */
export function handOver(
  { io, json }: Cli,
  grant: Exclude<Grant, { mode: "exec" }>,
  target: OutTarget | undefined,
): void {
  if (grant.mode === "fingerprint") {
    const cells = grant.rows.map(({ fingerprint, lane, field, version }) => [
      fingerprint,
      lane,
      field,
      version === null ? "" : `version ${version}`,
    ]);
    if (json) io.json(grant.rows);
    else io.table([], cells);
  } else if (grant.mode === "wrap") {
    const token = grant.token.reveal();
    if (json) io.json({ token, ttl: grant.seconds });
    else {
      io.print(token);
      io.note(
        `this token opens once, within ${formatDuration(grant.seconds)}, on the stdin of \`warden unwrap\``,
      );
    }
  } else if (grant.mode === "text" && target?.kind === "file") {
    target.write(grant.text.reveal());
    if (json) io.json({ lane: grant.lane, file: target.file, version: grant.version });
    else io.note(`wrote ${target.file} (mode 0600); delete it when you are done`);
  } else if (grant.mode === "text")
    writeToStream(io, target?.file ?? "/dev/stdout", grant.text.reveal());

  for (const { lane, seconds } of grant.leases) {
    const end = timeToSeconds(new Date(Date.now() + seconds * 1000).toISOString());
    io.note(`${lane} is leased, and expires in ${formatDuration(seconds)}, at ${end}`);
  }
}

function writeToStream(io: Io, stream: string, text: string): void {
  // Our own streams may be sockets, which cannot be opened by name.
  if (/\/(stderr|fd\/2)$/.test(stream)) io.rawError(text);
  else if (!/^\/dev\/stdout$|\/fd\/1$/.test(stream)) appendFileSync(stream, text);
  else io.raw(isTerminal(1) && !text.endsWith("\n") ? `${text}\n` : text);
}
