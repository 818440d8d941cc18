"""The agent loop: ask the model, make its calls, and go on until it answers."""

from dataclasses import dataclass
from typing import Literal

from arc_eval.config.agent import AgentConfig
from arc_eval.config.scenarios import Faults, Scenario
from arc_eval.faults import FaultPlan, VirtualClock
from arc_eval.models.base import Model
from arc_eval.records.log import CheckResult, ExpectedCall, RunLog
from arc_eval.runner.checks import Finished, run_checks
from arc_eval.runner.functions import CheckError
from arc_eval.tools.injection import FaultyLink
from arc_eval.tools.toolbox import Toolbox
from arc_eval.transcript.turns import Message
from proving_ground_edges.llm import EndpointError
from proving_ground_schema import Episode

ENV_ID = "arc-eval-v1"
# A fixed cost for each reply, so that a busy endpoint cannot change which faults a run meets.
MODEL_SECONDS = 1.0
MAX_CALLS_A_STEP = 100

Ending = Literal["terminated", "truncated", "error"]


@dataclass(slots=True)
class _Conversation:
    messages: list[Message]
    tokens: int | None = None

    async def hold(self, model: Model, toolbox: Toolbox, clock: VirtualClock, steps: int) -> Ending:
        for _ in range(steps):
            try:
                reply = await model.reply(self.messages, toolbox.definitions)
            except EndpointError as error:
                # An agent that fills its own context has met a limit; the endpoint is sound.
                if error.kind == "context_length":
                    return "truncated"
                raise
            clock.advance(MODEL_SECONDS)
            self.messages.append(reply.message)
            if reply.tokens is not None:
                self.tokens = (self.tokens or 0) + reply.tokens
            calls = reply.message.get("tool_calls", ())
            if reply.cut_off or len(calls) > MAX_CALLS_A_STEP:
                return "truncated"
            if not calls:
                return "terminated"
            for call in calls:
                text = await toolbox.call(**call["function"])
                self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        return "truncated"


async def run_episode(
    agent: AgentConfig, scenario: Scenario, model: Model, *, faults: Faults, trial: int, seed: int
) -> Episode:
    """Run one trial of a scenario. A failure of the endpoint or of a check ends it as an error."""
    clock = VirtualClock()
    link = FaultyLink(FaultPlan(faults, scenario, trial=trial, seed=seed, clock=clock), clock)
    system = [{"role": "system", "content": agent.system_prompt}] if agent.system_prompt else []
    conversation = _Conversation([*system, {"role": "user", "content": scenario.prompt}])
    checks: list[CheckResult] = []
    error = None
    with Toolbox(agent.tools, link) as toolbox:
        try:
            ending = await conversation.hold(model, toolbox, clock, agent.max_steps)
            checks = run_checks(scenario.checks, Finished(conversation.messages, toolbox))
        except (EndpointError, CheckError) as failure:
            ending, error = "error", str(failure)
    missing = [c.wanted for c in checks if not c.passed and c.kind in ("number", "contains")]
    log = RunLog(
        calls=toolbox.log,
        checks=checks,
        expected_calls=[ExpectedCall(tool=c.tool, args=c.args) for c in scenario.checks.calls],
        missing_outputs=missing,
        seconds=round(clock.now, 3),
        tokens=conversation.tokens,
        seconds_budget=scenario.budget.seconds,
        tokens_budget=scenario.budget.tokens,
    )
    return Episode(
        env_id=ENV_ID,
        task=scenario.name,
        trial=trial,
        seed=seed,
        agent=agent.name,
        messages=conversation.messages,
        ending=ending,
        error=error,
        passed=None if error else ending == "terminated" and all(c.passed for c in checks),
        extra=log.as_extra(),
    )
