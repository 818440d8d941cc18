"""The facts about one run that both the scores and the diagnosis draw on."""

from functools import cached_property

from arc_eval.records.log import LOG_KEY, RunLog
from arc_eval.records.trajectory import Incident
from arc_eval.scoring.expectations import Comparison, compare
from arc_eval.scoring.incidents import find_incidents
from arc_eval.transcript.calls import read_calls
from arc_eval.transcript.figures import Grounding, ground
from arc_eval.transcript.turns import Turn, read_turns
from proving_ground_schema import Episode


class Case:
    """An episode, read once. What few runs need is worked out on demand."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.log = RunLog.model_validate(episode.extra.get(LOG_KEY, {}))
        self.turns = read_turns(episode.messages or ())
        self.replies = [turn for turn in self.turns if turn.is_reply]
        self.calls = read_calls(self.turns, self.log.calls)
        self.comparison: Comparison = compare(self.calls, self.log)
        self.incidents: list[Incident] = find_incidents(
            self.calls, self.replies, lambda: self.grounding, passed=episode.passed
        )

    @cached_property
    def grounding(self) -> Grounding:
        """Which of the replies' figures the conversation supports."""
        # A rejection still tells the agent something; the other troubles leave it with nothing.
        failed = (c for c in self.calls if c.corruption or c.error not in (None, "rejected"))
        return ground(self.turns, {call.result_step or 0 for call in failed})

    def turn(self, step: int) -> Turn:
        """Give the message with this number."""
        return self.turns[step - 1]
