"""Reading other programs' runs as episodes. A format is recognised by a record's keys."""

import hashlib
import json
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


def read_runs(path: Path) -> Iterator[tuple[bytes, Episode]]:
    """Give each run in a JSON or JSON Lines file, gzipped or not, after the hash of its content.

    An exact repeat is refused: counted as another trial, it would inflate pass^k.
    """
    read = None
    places: dict[bytes, str] = {}
    for document in read_documents(path):
        for record in records_in(document):
            read = read or _reader(record)
            episode = read(record)
            content = json.dumps(episode.model_dump(exclude_defaults=True), sort_keys=True)
            digest = hashlib.sha256(content.encode()).digest()
            if digest in places:
                message = (
                    f"repeats the run at {places[digest]} exactly (task {episode.task}, "
                    f'trial {episode.trial}); remove it, or give it a "trial" of its own'
                )
                raise record.error((), message)
            places[digest] = record.place
            yield digest, episode
