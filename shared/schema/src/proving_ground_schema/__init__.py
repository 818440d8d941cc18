"""The records and file formats that the Proving Ground packages share."""
