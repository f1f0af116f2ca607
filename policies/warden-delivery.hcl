# Only for tokens of the role with this name (single-use-role.json), never for an agent's own.
# This is a grant: whoever may mint from the role reaches these secrets, whatever their token is denied.

# repeat secret: for each of the class's KV secrets, such as secret/data/ci/npm.
# lane: <lane>
path "<data path>" { capabilities = ["read"] }
# end

# repeat fields: for each of those on KV v2, so that `warden check` sees their fields' names. A large class has none.
path "<mount>/subkeys/<path>" { capabilities = ["read"] }
# end
