"""Files of every known kind, as chunks of rows. Nothing here changes its input."""
