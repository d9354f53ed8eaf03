"""Policy tables: ordered, named rules in TOML. The first rule that matches gives the route."""

from memsieve.policies.loader import BUILT_IN, PolicySource, load_policy
from memsieve.policies.table import Policy, Rule

__all__ = ["BUILT_IN", "Policy", "PolicySource", "Rule", "load_policy"]
