"""Play one ticket through the async environment, with the rule-based agent choosing."""

import asyncio

from supportops_arena import BaselineAgent, SupportOpsArena


async def main() -> None:
    env, agent = SupportOpsArena(), BaselineAgent()
    observation = await env.reset(seed=7, task_level="medium")
    print(observation.message)
    done = False
    while not done:
        action = agent.act(observation)
        result = await env.step(action)
        observation, done = result.observation, result.done
        print(f"\n> {action.action_name} {action.target or ''} ({result.reward:+.2f})")
        print(observation.message)
    state = await env.state()
    print(
        f"\nThe cause was {state.hidden_state.causes[0]}; the return is {state.final_return:.2f}."
    )


if __name__ == "__main__":
    asyncio.run(main())
