"""Find why the sample weather agent fails, mend its config, and run it under the same faults.

The model is the scripted stand-in, so this needs no key.
"""

import asyncio
import tempfile
from pathlib import Path

import arc_eval

MENDED = """
name: weather
model: scripted
scenarios: weather_scenarios.yaml
tools:
  - name: weather
    timeout: 5
    retries: 3
    backoff: 2
    result_checks: [schema, fresh, no_instructions]
"""


def show(label: str, report: arc_eval.Report) -> None:
    """Print a pass rate with its interval."""
    if rate := report.pass_rate:
        print(f"{label}: passes {rate.mean:.0%} [{rate.low:.0%}, {rate.high:.0%}]")


async def main(folder: Path) -> None:
    """Keep the samples and the store in `folder`."""
    await arc_eval.init(folder, store=folder)
    show("As shipped", await arc_eval.run(folder / "weather_agent_v1.yaml", store=folder))
    for cluster in (await arc_eval.analyze(store=folder)).clusters[:3]:
        print(f"  {cluster.size} × {cluster.name}")

    mended = folder / "weather_agent_v2.yaml"
    mended.write_text(MENDED)
    show("Mended", await arc_eval.run(mended, store=folder))


with tempfile.TemporaryDirectory() as name:
    asyncio.run(main(Path(name)))
