"""The ways in which two parsed texts can conflict. `verdicts` applies them."""
