"""Episodes on disk, one a line."""

import contextlib
from collections.abc import Callable, Iterator

from proving_ground_schema.episodes import Episode
from proving_ground_schema.files.json_files import read_jsonl, to_json
from proving_ground_schema.files.reading import FilePath
from proving_ground_schema.files.writing import atomic_write


def read_episodes(path: FilePath) -> Iterator[Episode]:
    """Each episode in the file, streamed."""
    return (document.validate(Episode) for document in read_jsonl(path))


@contextlib.contextmanager
def episode_writer(path: FilePath) -> Iterator[Callable[[Episode], None]]:
    """A function that adds an episode to the file, which appears when the block ends.

    After an error nothing is written. After Ctrl-C the finished episodes are.
    """
    written = 0
    interrupt = None

    def write(episode: Episode) -> None:
        nonlocal written
        file.write(to_json(episode).encode() + b"\n")
        written += 1

    with atomic_write(path) as file:
        try:
            yield write
        except KeyboardInterrupt as error:
            if not written:
                raise
            interrupt = error
    if interrupt:
        raise interrupt
