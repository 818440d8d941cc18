"""Many runs at once, with their results handed over in batches as they finish."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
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
    due, saved = asyncio.Event(), asyncio.Event()

    async def save() -> None:
        if batch := finished[:]:
            await keep(batch)
            del finished[: len(batch)]
        saved.set()

    async def worker() -> None:
        try:
            for job in waiting:
                finished.append(await work(job))
                if len(finished) >= BATCH_SIZE:
                    due.set()
                    saved.clear()
                    await saved.wait()
                # A scripted run never waits, and would otherwise hold the loop against Ctrl-C.
                await asyncio.sleep(0)
        finally:
            due.set()

    running = {asyncio.create_task(worker()) for _ in range(workers)}
    saving: list[asyncio.Task[None]] = []
    try:
        while running:
            with suppress(TimeoutError):
                async with asyncio.timeout(BATCH_SECONDS):
                    await due.wait()
            due.clear()
            for task in [task for task in running if task.done()]:
                running.remove(task)
                task.result()
            # Shielded, so that Ctrl-C lets a write that has begun come to its end.
            saving = [asyncio.create_task(save())]
            await asyncio.shield(saving[0])
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, *saving, return_exceptions=True)
        await save()
