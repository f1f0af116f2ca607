import { appendFileSync } from "node:fs";
import { rememberSecretFile } from "../../audit/secret-files.js";
import type { Source } from "../../broker/access/deliver.js";
import type { Parcel } from "../../broker/access/read-lane.js";
import { render, renderToken } from "../../broker/access/render.js";
import type { Context } from "../../context.js";
import { formatDuration } from "../../model/duration.js";
import { isTerminal } from "../../os/terminal.js";
import { noteExpiry } from "./leases.js";
import type { DeliveryRequest } from "./request.js";

/** The deliveries that end with the call: all but `--exec`. */
export async function handOver(
  context: Context,
  source: Source,
  parcel: Parcel,
  request: Exclude<DeliveryRequest, { mode: "exec" }>,
): Promise<void> {
  const { io, options } = context;
  const warn = (message: string): void => io.note(message);
  switch (request.mode) {
    case "stdout": {
      const text = render(parcel, request.format ?? (options.json ? "json" : undefined), warn);
      // Our own streams may be sockets, which cannot be opened by name.
      if (/\/(stderr|fd\/2)$/.test(request.stream ?? "")) io.rawError(text);
      else if (request.stream && !/^\/dev\/stdout$|\/fd\/1$/.test(request.stream))
        appendFileSync(request.stream, text);
      else io.raw(isTerminal(1) && !text.endsWith("\n") ? `${text}\n` : text);
      break;
    }
    case "out": {
      const { writeTarget } = await import("./out.js");
      const { file } = request.target;
      writeTarget(request.target, render(parcel, request.format, warn), request.force);
      if (source.subject.risk === "high")
        rememberSecretFile(context.folders, file, source.subject.invocation ? undefined : parcel.lane.id);
      if (options.json) io.json({ lane: parcel.lane.id, file, version: parcel.version ?? null });
      else io.note(`wrote ${file} (mode 0600); delete it when you are done`);
      break;
    }
    case "wrap": {
      const token = renderToken(await (await source.store()).wrap(parcel.values, request.seconds));
      if (options.json) io.json({ token, ttl: request.seconds });
      else {
        io.print(token);
        io.note(
          `this token opens once, within ${formatDuration(request.seconds)}, on the stdin of \`warden unwrap\``,
        );
      }
      break;
    }
    case "fingerprint": {
      const fingerprint = (await import("../../stores/fingerprint.js")).fingerprinter(context);
      const version = parcel.version ?? null;
      const rows = [...parcel.values].map(([field, value]) => ({
        lane: parcel.lane.id,
        field,
        fingerprint: fingerprint(value),
        version,
      }));
      if (options.json) io.json(rows);
      else
        io.table(
          [],
          rows.map((row) => [
            row.fingerprint,
            row.lane,
            row.field,
            version === null ? "" : `version ${version}`,
          ]),
        );
    }
  }
  noteExpiry(parcel, io);
}
