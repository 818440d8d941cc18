from functools import cache

import pytest

from supportops_arena.planner.planner import Planner
from supportops_arena.scenarios.loading import level_scenario


@pytest.fixture(scope="session", autouse=True)
def arena_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUPPORTOPS_CACHE_DIR", str(tmp_path_factory.mktemp("arena-cache")))
        yield


@pytest.fixture(scope="session")
def planner_of(arena_cache):
    return cache(lambda level, split="train": Planner(level_scenario(level, split)))


@pytest.fixture(params=["easy", "medium", "hard"])
def level(request):
    return request.param
