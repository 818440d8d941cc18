"""The `expert` and `blind` agents."""

from supportops_arena.engine.narrator import read_knowledge
from supportops_arena.models.actions import EnvAction
from supportops_arena.models.observations import EnvObservation
from supportops_arena.planner.planner import Planner


class PlannedAgent:
    """Follows a planner. It knows the pack's odds and wordings, but sees only the observation."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner

    def act(self, observation: EnvObservation) -> EnvAction:
        """The best action for what the observation says."""
        knowledge = read_knowledge(self.planner.scenario, observation)
        likeliest, chance = next(iter(self.planner.belief(knowledge).items()))
        rationale = f"The likeliest cause is {likeliest} ({chance:.0%})."
        return self.planner.best_move(knowledge).request(rationale)
