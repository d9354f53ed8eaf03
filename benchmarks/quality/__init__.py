"""How well the signals judge: catch and false-alarm rates, beside other tools."""
