# Only for tokens of the role with this name (single-use-role.json). Under `writes: review` or
# `locked` a secret has no rule here. Never use a * in these paths: it can reach other keys' storage.

# repeat conflicts: for each secret under `writes: conflicts`. It can be written once, and never changed.
path "<data path>" { capabilities = ["create"] }
# end

# repeat open: for each secret under `writes: open`.
path "<data path>" { capabilities = ["create", "update"] }
# end

# repeat deletable: for each of those on KV v2. This deletion can be undone. Who may rotate may say that they have.
path "<mount>/delete/<path>" { capabilities = ["update"] }
path "warden-proposals/data/_verdicts/<record>/+" { capabilities = ["create"] }
# end
