import type { Command } from "commander";
import { readMetadata } from "../../broker/recover/history.js";
import { findServedLane } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { authorOf, describeAuthor } from "../../model/authors.js";
import { exposuresOf } from "../../model/exposure.js";
import { examples } from "./help.js";

export function define(command: Command, context: Context): void {
  command
    .argument("<lane>")
    .addHelpText("after", `\nNewest first. It reads no value.\n${examples("warden history npm-publish")}`)
    .action(async (id: string) => {
      const lane = await findServedLane(await context.catalog(), id);
      const { versions, annotations, currentVersion } = await readMetadata(context, lane);
      const exposed = new Set(exposuresOf(annotations)?.map(({ version }) => version));
      const entries = versions.toReversed().map((info) => ({
        ...info,
        written: authorOf(annotations, "write", info.version),
        deleted: info.state === "readable" ? undefined : authorOf(annotations, "delete", info.version),
      }));
      if (context.options.json) {
        context.io.json(
          entries.map(({ version, createdAt, state, written, deleted }) => ({
            version,
            created_at: createdAt,
            state,
            current: version === currentVersion,
            exposed: exposed.has(version),
            author: written?.by ?? null,
            agent: written?.agent ?? null,
            mode: written?.mode ?? null,
            message: written?.message ?? null,
            approved_by: written?.approvedBy ?? null,
            deleted_by: deleted?.by ?? null,
            deleted_message: deleted?.message ?? null,
          })),
        );
        return;
      }
      const rows = entries.flatMap(({ version, createdAt, state, written, deleted }) => {
        const states = [
          state === "readable" && version === currentVersion ? "current" : state,
          ...(exposed.has(version) ? ["exposed"] : []),
        ];
        const row = (time: string, author: typeof written): string[] => [
          `v${version}`,
          time.replace(/\.\d+/, ""),
          author?.mode ?? "-",
          states.join(", "),
          author ? describeAuthor(author) : "not recorded",
          author?.message ?? "",
        ];
        return [...(deleted ? [row(deleted.at, deleted)] : []), row(createdAt, written)];
      });
      context.io.table(["VERSION", "TIME", "ACTION", "STATE", "AUTHOR", "MESSAGE"], rows);
    });
}
