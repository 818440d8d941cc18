"""Reading other programs' runs as episodes. A format is recognised by a record's keys."""

from collections.abc import Callable, Iterator
from pathlib import Path

from arc_eval.importers import episodes, tau_bench
from arc_eval.importers.records import RecordIn, records_in
from proving_ground_schema import Episode
from proving_ground_schema.files import read_documents

# The keys that only a format's records have, and its reader.
_FORMATS: list[tuple[set[str], Callable[[RecordIn], Episode]]] = [
    ({"traj", "task_id"}, tau_bench.read),
    ({"env_id", "schema_version", "ending"}, episodes.read),
]


def _reader(record: RecordIn) -> Callable[[RecordIn], Episode]:
    data = record.data
    keys = {str(key).casefold() for key in data} if isinstance(data, dict) else set()
    for marks, read in _FORMATS:
        if keys & marks:
            return read
    raise record.error(
        (), 'not a known format: a tau-bench run has the key "traj", and an Episode "env_id"'
    )


def read_runs(path: Path) -> Iterator[Episode]:
    """Give each run in a JSON or JSON Lines file, gzipped or not."""
    read = None
    for document in read_documents(path):
        for record in records_in(document):
            read = read or _reader(record)
            yield read(record)
