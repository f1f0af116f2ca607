# For operators who report, mark and clear exposure with `warden taint`. It opens no value.

# repeat kv2: for each secret on KV v2.
path "<mount>/metadata/<path>" { capabilities = ["read", "patch"], allowed_parameters = { "custom_metadata" = [], "metadata_cas" = [] } }
# end

# The marks and the trail on warden's own mount. The patterns are those of a reviewer's rules, so that the two add up.
path "warden-proposals/data/*" { capabilities = ["create"] }
path "warden-proposals/metadata/*" { capabilities = ["read", "list"] }
path "warden-proposals/metadata/_marks/*" { capabilities = ["read", "list", "delete"] }
