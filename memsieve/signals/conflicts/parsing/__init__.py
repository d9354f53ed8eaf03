"""From text to clauses: `words`, then `syntax`, `values`, `attributes`, `clauses`, `statements`."""
