"""What a text says: planted instructions, secrets, noise, dates and contradictions."""
