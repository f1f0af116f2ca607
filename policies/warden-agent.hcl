# What one class of unattended agents may do. Put it on their login's role, beside agent-high-risk-boundary.

# repeat low: for each low-risk secret, such as secret/data/dev/maps.
path "<data path>" { capabilities = ["read"] }
# end

# repeat issued: for each low-risk lane with `params`. No others can be asked for.
path "<data path>" { capabilities = ["update"] /* <parameters> */ }
# end

# repeat leased: for each low-risk dynamic lane, so that its leases end with the command.
path "sys/leases/revoke/<mount>/<path>/*" { capabilities = ["update"], allowed_parameters = { "sync" = [] } }
# end

# repeat kv2: for each secret on KV v2, for `warden taint`, `check` and `history`.
path "<mount>/metadata/<path>" { capabilities = ["read"] }
# end

# repeat settings: for each mount's max_versions, and each dynamic lane's role. Neither holds a value.
path "<settings path>" { capabilities = ["read"] }
# end

# repeat role: for each of the class's roles. Reading a role's policy shows `warden check` what it reaches.
path "auth/token/create/<role>" { capabilities = ["update"], allowed_parameters = { "meta" = [], "display_name" = [] } }
path "sys/policies/acl/<role>" { capabilities = ["read"] }
# end

# repeat proposals: for the catalog's name, or _. An agent can leave a proposal, but not read or change one.
path "warden-proposals/data/<folder>/+" { capabilities = ["create"] }
# end

# repeat catalog: for the catalog's name, or _. An agent can add to warden's records, and never change one.
path "warden-proposals/data/_marks/+" { capabilities = ["create"] }
path "warden-proposals/data/_requests/<folder>/+" { capabilities = ["create", "read"] }
path "warden-proposals/metadata/_requests/<folder>/*" { capabilities = ["list"] }
path "warden-proposals/data/_trail/<folder>/+/+" { capabilities = ["create"] }
path "warden-proposals/data/_decisions/<folder>/*" { capabilities = ["read"] }
path "warden-proposals/metadata/_decisions/<folder>/*" { capabilities = ["list"] }
path "warden-proposals/metadata/_applied/*" { capabilities = ["read"] }
path "warden-proposals/metadata/_marks" { capabilities = ["list"] }
path "warden-proposals/metadata/_verdicts/*" { capabilities = ["list"] }
# end

# repeat public: for each field that is not secret, its name in hex. Nothing is served here: warden asks for these capabilities.
path "<public field path>" { capabilities = ["list", "patch"] }
# end

# The parts of the default policy that warden needs, for tokens made without it.
path "auth/token/lookup-self" { capabilities = ["read"] }
path "auth/token/renew-self" { capabilities = ["update"] }
path "sys/capabilities-self" { capabilities = ["update"] }
path "sys/internal/ui/resultant-acl" { capabilities = ["read"] }
path "sys/leases/renew" { capabilities = ["update"] }
path "sys/wrapping/wrap" { capabilities = ["update"] }
