/** Raise this with any change to the text, and add the new pair to the manifest. */
export const BLOCK_VERSION = 4;

/** ASCII, to suit a file in any encoding, and laid out so that Markdown formatters leave it alone. */
export const BLOCK_TEXT = `
## Secrets: use warden

Your output is recorded, so a printed secret is a leaked secret. Do not read one with \`bao\`, \`vault\` or \`curl\`,
and do not print a token or a file that holds one. If \`warden\` is not on PATH, run \`npx --no-install warden\`.

To start the app or its tests with the secrets of its dotenv files, use \`warden run [--env NAME] -- COMMAND\`.
If you need a key that only the user has, run \`warden request NAME --message WHY\`. Never ask them to paste it to you.

For any other secret, find the lane with \`warden find WORDS\` or \`warden list\`; \`warden show LANE\` names its variables. Then:

- \`warden access LANE --exec -- COMMAND\` runs a command with the secret in its environment. Prefer this.
- \`warden access LANE --out FILE\` writes a private file for a tool to read. Do not read it yourself.
- \`warden access LANE --wrap\` gives a single-use token to hand on, for \`warden unwrap\`.
- \`warden access LANE --fingerprint\` lets you compare values without seeing them.

Your shell expands \`$VAR\` before warden sets it, so quote it for an inner shell:
\`warden access LANE --exec -- sh -c 'tool "$VAR"'\`.
Keep the value out of anything that a tool saves, such as a git remote's URL or a config file.

- \`[warden:masked NAME]\` in output stands for the value. The command got the real one.
- A variable may hold a placeholder, which warden swaps for the value on the way to its hosts. Use it as it is.
- When \`WARDEN_SESSION\` is set, warden masks secrets in all that you read. The files hold the real values, so never
  write a marker to one: edit around its line. \`warden check\` says what is in force.
- In a session, your edit of \`catalog.yaml\` that widens access waits for a person. Add lanes with \`warden catalog add\`.
- Outside a session, suggest that the user starts you with \`warden session -- COMMAND\` when secrets are at hand.
- Exit 7 means that warden refused to show you a value. Use a command that it suggests; do not work around it.
- Exit 10 means that your write is queued for a person's review. Nothing has changed yet: tell the user, and do not retry.
- If you do see a secret's value, run \`warden taint LANE --mark\` and tell the user that it needs rotating.

`;
