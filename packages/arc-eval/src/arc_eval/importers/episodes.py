"""Episode files, as the other Proving Ground packages write them."""

from pydantic import BaseModel, ConfigDict

from arc_eval.importers.records import ChatMessage, RecordIn
from arc_eval.records.log import RunLog
from proving_ground_schema import Episode
from proving_ground_schema.files import Config

# Far above any real return, and low enough that a variance cannot overflow.
MAX_REWARD = 1e100


class _Extra(BaseModel):
    arc_eval: RunLog = RunLog()


class _Scorable(Config):
    """The parts that an Episode leaves open and scoring reads."""

    model_config = ConfigDict(extra="ignore")

    messages: list[ChatMessage] | None = None
    extra: _Extra = _Extra()


def read(record: RecordIn) -> Episode:
    """Check one episode."""
    episode = record.validate(Episode)
    record.validate(_Scorable)
    for index, step in enumerate(episode.steps):
        if abs(step.reward or 0) > MAX_REWARD:
            raise record.error(("steps", index, "reward"), f"expected at most {MAX_REWARD:g}")
    return episode
