"""One seeded episode as text, so that any change of rules or wording shows in a diff.

To accept a change: python tests/test_golden.py > tests/golden_episode.txt
"""

import asyncio
from pathlib import Path

from supportops_arena import SupportOpsArena

SEED = 19
SCRIPT = """
reset_credentials
escalate_ticket identity_team
reboot_everything
restart_service
inspect_network
inspect_logs
inspect_logs
check_authentication
check_permissions
query_device_status
search_internal_kb
contact_user_for_info
run_diagnostic_script
restart_service sso_token_service
restart_service ldap_replication
flush_dns
resolve_ticket
"""


async def transcript():
    env = SupportOpsArena()
    before = (await env.reset(seed=SEED, task_level="hard")).model_dump(mode="json")
    lines = [f"{key}: {value}" for key, value in before.items()]
    for line in SCRIPT.strip().splitlines():
        name, _, target = line.partition(" ")
        result = await env.step({"action_name": name, "target": target or None})
        after = result.observation.model_dump(mode="json")
        parts = result.breakdown.model_dump(exclude_defaults=True)
        lines += ["", f"> {line}", f"reward: {result.reward} {parts}"]
        changed = [key for key in after if after[key] != before[key] and key != "action_history"]
        lines += [f"{key}: {after[key]}" for key in changed]
        before = after
    state = (await env.state()).model_dump(mode="json", exclude={"observation"})
    return "\n".join([*lines, "", *(f"{key}: {value}" for key, value in state.items())]) + "\n"


async def test_the_golden_episode_is_unchanged():
    assert await transcript() == Path(__file__).with_name("golden_episode.txt").read_text()


if __name__ == "__main__":
    print(asyncio.run(transcript()), end="")  # noqa: T201
