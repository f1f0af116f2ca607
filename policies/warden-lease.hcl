# Only for tokens of the role with this name (lease-role.json), never for an agent's own.
# A lease ends with the token that took it, so these tokens last while the command runs.

# repeat secret: for each of the class's dynamic lanes, such as database/creds/ro.
# lane: <lane>
path "<data path>" { capabilities = ["read"] }
# end

# repeat issued: for each of those with `params`, such as pki/issue/web. No others can be asked for.
# lane: <lane>
path "<data path>" { capabilities = ["update"] /* <parameters> */ }
# end

# repeat leased: for each of both kinds.
path "sys/leases/revoke/<data path>/*" { capabilities = ["update"], allowed_parameters = { "sync" = [] } }
# end

path "sys/leases/renew" { capabilities = ["update"] }
path "auth/token/renew-self" { capabilities = ["update"] }
path "auth/token/revoke-self" { capabilities = ["update"] }
