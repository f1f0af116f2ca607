// Values that are no secret by nature. Masking every `2` or `postgres` would ruin output and give the value
// away, so they are masked only next to the name that they are the value of.
export const LITERAL = /^(?:\d\d?|true|false|null|True|False|None|TRUE|FALSE|yes|no|on|off|\{\}|\[\])$/;
/** What software comes with, and what people type when it asks for a password that does not matter. */
const STOCK_DEFAULTS =
  `postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio minioadmin elastic
  oracle neo4j keycloak grafana docker root admin administrator user guest sa password passwd pass secret
  changeme changeit example default none test demo app dev development local localhost staging prod production`.split(
    /\s+/,
  );

export function isCommonplace(text: string): boolean {
  return text.length < 16 && (STOCK_DEFAULTS.includes(text) || LITERAL.test(text));
}

/** What has to stand before a commonplace value: its variable or key, or the user whose password it is. */
export interface Label {
  text: string;
  kind: "variable" | "key" | "user";
}
