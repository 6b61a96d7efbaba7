"""The bounds on searches."""

import asyncio
import functools
import os
import time

import pytest

from gridsolve.web.refusals import Refusal
from gridsolve.web.workers import Workers

FOR_EVER = functools.partial(time.sleep, 3600)


def test_one_client_can_take_neither_every_worker_nor_the_whole_queue():
    async def story():
        workers = Workers("searches", at_once=2, queued=3, for_each_client=2, overrun_seconds=3600)
        greedy = [asyncio.create_task(workers.run("greedy", 0, FOR_EVER)) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(Refusal, match="429: One address may have 2 searches"):
            await workers.run("greedy", 0, os.getpid)
        assert await workers.run("modest", 0, os.getpid) != os.getpid()

        greedy.append(asyncio.create_task(workers.run("third", 0, FOR_EVER)))
        await asyncio.sleep(0)
        with pytest.raises(Refusal, match="503: The server has its limit of 3 searches"):
            await workers.run("modest", 0, os.getpid)
        workers.stop()
        return await asyncio.gather(*greedy, return_exceptions=True)

    assert [refusal.detail for refusal in asyncio.run(story())] == ["The server is stopping."] * 3


def test_a_worker_that_overruns_is_ended():
    workers = Workers("searches", at_once=1, queued=1, for_each_client=1, overrun_seconds=0.5)
    with pytest.raises(Refusal, match="could not finish"):
        asyncio.run(workers.run("any", 0, FOR_EVER))
