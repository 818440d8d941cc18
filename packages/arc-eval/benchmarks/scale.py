"""How time and memory grow with the number of scripted one-tool runs.

Each size runs in a process of its own, on SQLite, under the default faults. Time is CPU time after
imports, with scoring, storage and the report. Peak memory includes `analyze`.
"""

import asyncio
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import arc_eval

AGENT = """
name: weather
model: scripted
system_prompt: You are a travel weather assistant.
scenarios: scenarios.yaml
tools: [{name: weather}]
"""
SCENARIOS = """
scenarios:
  - name: paris
    prompt: What is the temperature in Paris?
    checks: {numbers: 18, calls: {tool: weather}}
"""


def measure(runs: int) -> tuple[float, float, float, float]:
    """Give the seconds to run and to analyse, the peak memory, and the store's size in MB."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "agent.yaml").write_text(AGENT)
        (folder / "scenarios.yaml").write_text(SCENARIOS)
        asyncio.run(arc_eval.run(folder / "agent.yaml", trials=20, store=folder))  # Imports.
        start = time.process_time()
        asyncio.run(arc_eval.run(folder / "agent.yaml", trials=runs, store=folder))
        ran = time.process_time()
        asyncio.run(arc_eval.analyze(store=folder))
        analysed = time.process_time()
        stored = sum(file.stat().st_size for file in folder.iterdir())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # Kilobytes, on Linux.
    return ran - start, analysed - ran, peak / 2**10, stored / 2**20


if __name__ == "__main__":
    print("    runs  runs/s cost a run analyze s  peak MB  disk MB")
    first = None
    for runs in [int(size) for size in sys.argv[1:]] or [10_000, 100_000]:
        with ProcessPoolExecutor(1) as process:
            running, analysing, peak, disk = process.submit(measure, runs).result()
        first = first or running / runs
        print(
            f"{runs:8,} {runs / running:7,.0f} {running / runs / first:9.2f}× "
            f"{analysing:9.1f} {peak:8.0f} {disk:8.0f}"
        )
