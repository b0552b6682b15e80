"""One subpackage for each model: thin classes over functions on arrays."""
