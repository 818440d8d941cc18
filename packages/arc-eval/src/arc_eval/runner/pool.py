"""Many runs at once, with their results handed over in batches as they finish."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

BATCH_SIZE = 500
BATCH_SECONDS = 0.5

Job = TypeVar("Job")
Result = TypeVar("Result")


async def run_pool(
    jobs: Iterable[Job],
    work: Callable[[Job], Awaitable[Result]],
    keep: Callable[[Sequence[Result]], Awaitable[None]],
    *,
    workers: int,
) -> None:
    """Do ``work`` on each job, ``workers`` at a time, and ``keep`` every result.

    Jobs are drawn lazily and results are dropped once kept, so memory does not grow with their
    number. If this is cancelled or a job raises, what had finished is still kept.
    """
    waiting = iter(jobs)
    finished: list[Result] = []
    one_writer = asyncio.Lock()

    async def save() -> None:
        async with one_writer:
            if batch := finished[:]:
                await keep(batch)
                del finished[: len(batch)]

    async def worker() -> None:
        for job in waiting:
            finished.append(await work(job))
            if len(finished) >= BATCH_SIZE:
                await asyncio.shield(save())
            # A scripted run never waits, and would otherwise hold the loop against Ctrl-C.
            await asyncio.sleep(0)

    tasks = {asyncio.create_task(worker()) for _ in range(workers)}
    try:
        running = tasks
        while running:
            done, running = await asyncio.wait(
                running, timeout=BATCH_SECONDS, return_when=asyncio.FIRST_EXCEPTION
            )
            for task in done:
                task.result()
            await asyncio.shield(save())
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await save()
