"""How much a reader takes before it refuses. Sizes count bytes after gzip is unpacked."""

MB = 2**20

YAML_BYTES = 2 * MB
YAML_ENTRIES = 100_000  # Lines and commas, which can be counted before the slow parser starts.
YAML_VALUES = 500_000  # With every alias written out.
JSON_BYTES = 256 * MB  # For a JSON file, and for one line of JSON Lines.
TABLE_BYTES = 256 * MB
TABLE_CELLS = 10_000_000
LINES = 2_000_000  # In JSON Lines and in tables.
NESTING = 64
