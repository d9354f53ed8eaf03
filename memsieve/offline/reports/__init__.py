"""An audit's result for a terminal, a browser, a spreadsheet or a baseline."""
