// The hook that an organisation deploys, so that a harness works only in a session.

/** Set for that hook alone. */
export const REQUIRE_SESSION = "WARDEN_REQUIRE_SESSION";

/** Exit 2 blocks, so a warden that is missing or broken lets nothing through. */
export const managedHook = (harness: string): string =>
  `${REQUIRE_SESSION}=1 warden hook ${harness} || exit 2`;

/** `hooks` is that part of an organisation's settings. Its administrator may have given warden a path. */
export function requiresSession(hooks: unknown): boolean {
  return JSON.stringify(hooks ?? {}).includes(`${REQUIRE_SESSION}=1 `);
}

export function sessionRequired({ program }: { program: string }): string {
  return `warden: your organisation requires a session, and allows no start without one. Use \`warden session -- ${program}\`; after \`warden setup --always\`, plain \`${program}\` does the same.`;
}
