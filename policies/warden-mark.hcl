# Only for tokens of the role with this name (single-use-role.json): marks taint, and records who wrote a version.
# Settings that could lose data, such as max_versions, stay out of reach. The server cannot tell marking from clearing
# here, so marks and limits are also kept on warden's own mount.

# repeat kv2: for each of the class's secrets on KV v2.
path "<mount>/metadata/<path>" { capabilities = ["patch"], allowed_parameters = { "custom_metadata" = [], "metadata_cas" = [] } }
# end
