"""Candidates, signals and a policy table in; an admission and its prompt out."""

from memsieve.gate.admission import Admission
from memsieve.gate.assessment import Assessment
from memsieve.gate.gate import Gate, Journal, TrustSource
from memsieve.gate.ownership import Principal, as_principal

__all__ = ["Admission", "Assessment", "Gate", "Journal", "Principal", "TrustSource", "as_principal"]
