"""Compare an agent of your own with the expert, on a pack of your own."""

from pathlib import Path

from supportops_arena import EnvObservation, evaluate


def restart_first(observation: EnvObservation) -> dict[str, str]:
    """Turn it off and on again; if that fails, look around and pass the ticket on."""
    if observation.problem_gone:
        return {"action_name": "resolve_ticket"}
    return [
        {"action_name": "restart_service", "target": "print_spooler"},
        {"action_name": "inspect_logs"},
        {"action_name": "query_device_status"},
        {"action_name": "escalate_ticket", "target": "facilities"},
    ][observation.step_count]


if __name__ == "__main__":
    pack = Path(__file__).with_name("printers.yaml")
    for result in evaluate([restart_first, "expert"], pack=pack, episodes=200):
        print(
            f"{result.agent}: return {result.mean_return.mean:.2f}, "
            f"regret {result.regret.mean:.2f} (the exact optimum is {result.optimum:.2f})"
        )
