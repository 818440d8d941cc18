"""The `random` agent."""

from supportops_arena.models.actions import ActionType, EnvAction, Move
from supportops_arena.models.observations import EnvObservation
from supportops_arena.scenarios.draws import Draws


class RandomAgent:
    """Picks one of the 15 actions, and a valid target if it takes one, uniformly."""

    def act(self, observation: EnvObservation) -> EnvAction:
        """The next action. It is seeded by the ticket, so an episode repeats with its seed."""
        draws = Draws("random", observation.ticket_id, observation.step_count)
        action = draws.choice("action", list(ActionType))
        targets = observation.valid_targets.get(action)
        return Move(action, draws.choice("target", targets) if targets else None).request()
