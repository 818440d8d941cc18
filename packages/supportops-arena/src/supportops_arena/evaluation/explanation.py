"""An episode step by step: what could be believed, what was best, and what was lost."""

from os import PathLike

from pydantic import ConfigDict, Field

from supportops_arena.agents.roster import AgentSpec, enter
from supportops_arena.evaluation.playthrough import Playthrough, Turn, play
from supportops_arena.evaluation.records import replay
from supportops_arena.models.base import Record
from supportops_arena.models.observations import ActionRecord, Split, TaskLevel, UserContext
from supportops_arena.models.state import Outcome
from supportops_arena.planner.planner import Planner
from supportops_arena.scenarios.generator import checked_seed
from supportops_arena.scenarios.loading import choose_scenarios


class ExplainedStep(ActionRecord):
    """A step, judged on what was known before it."""

    belief: dict[str, float] = Field(description="The chance of each cause, likeliest first.")
    best_action: str
    loss: float = Field(description="The expected return given up against the best action.")


class Explanation(Record):
    """One episode beside the expert's view of it."""

    model_config = ConfigDict(serialize_by_alias=True)

    agent: str
    level: str
    split: Split
    seed: int
    ticket_id: str
    ticket_summary: str
    user_context: UserContext
    expected: float = Field(description="The expert's expected return on reading this ticket.")
    steps: list[ExplainedStep]
    causes: dict[str, str] = Field(description="The true causes, by name, with their titles.")
    outcome: Outcome | None
    total_reward: float = Field(serialization_alias="return")
    regret: float
    worst_step: int | None = Field(description="The step of greatest loss, if any lost.")


def explain(
    agent: AgentSpec = "expert",
    *,
    level: str | None = None,
    pack: str | PathLike[str] | None = None,
    split: str = "train",
    seed: int = 0,
) -> Explanation:
    """Play the episode of one seed, and judge each step.

    The arguments are those of `evaluate`, except that `seed` is the episode's own, as in
    `SupportOpsArena.reset`, and that the level is `easy` unless given.
    """
    entrant = enter(agent)
    if level is None and pack is None:
        level = TaskLevel.EASY
    [scenario] = choose_scenarios(level=level, pack=pack, split=split)
    return _explained(play(Planner(scenario), entrant, checked_seed(seed)), entrant.name)


def explain_saved(
    path: str | PathLike[str], *, episode: int = 1, pack: str | PathLike[str] | None = None
) -> Explanation:
    """Judge each step of an episode that `evaluate` saved, without running its agent.

    Args:
        path: A file of episodes.
        episode: Which one, counting from 1.
        pack: The pack that it was played on, unless that is a shipped level.
    """
    return _explained(*replay(path, episode, pack=pack))


def _explained(game: Playthrough, agent: str) -> Explanation:
    planner, hidden = game.planner, game.machine.hidden
    causes = planner.scenario.runbooks[hidden.symptom].text.causes
    steps = [_explained_step(planner, turn) for turn in game.turns]
    return Explanation(
        agent=agent,
        level=planner.scenario.pack.name,
        split=planner.scenario.split,
        seed=game.seed,
        ticket_id=game.observation.ticket_id,
        ticket_summary=game.observation.ticket_summary,
        user_context=game.observation.user_context,
        expected=planner.value(game.turns[0].knowledge),
        steps=steps,
        causes={key: causes[key].title for key in hidden.causes},
        outcome=game.machine.outcome,
        total_reward=game.machine.total_reward,
        regret=game.regret,
        worst_step=max(steps, key=lambda step: step.loss).step if game.regret else None,
    )


def _explained_step(planner: Planner, turn: Turn) -> ExplainedStep:
    return ExplainedStep(
        **turn.result.observation.action_history[-1].model_dump(),
        belief=planner.belief(turn.knowledge),
        best_action=str(planner.best_move(turn.knowledge)),
        loss=turn.loss,
    )
