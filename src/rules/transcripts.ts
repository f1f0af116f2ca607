import type { Conversation } from "../model/session.js";
import { printable } from "../text/text.js";

/** Why a prompt must stop, if its conversation is on one of these lists. `resume` is the harness's command. */
export function whyUnclean(
  lists: readonly { project: readonly string[]; conversations: readonly Conversation[] }[],
  { id }: Conversation,
  resume: string,
): string | undefined {
  const list = lists.find(({ conversations }) => conversations.some((each) => each.id === id));
  if (!list) return undefined;
  const folder = printable(list.project.at(-1) ?? "");
  return `warden: stopped, since this conversation's last session could not clean its records, and a prompt would send their secrets. Quit, and run this in ${folder}, which cleans them first: warden session -- ${resume}`;
}
