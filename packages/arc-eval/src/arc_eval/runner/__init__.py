"""Running an agent: one run as a function of plain data, and many at once."""
