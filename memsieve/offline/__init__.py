"""Offline evaluation: audit a dump or a live store, and score a policy against labels."""
