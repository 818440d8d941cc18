"""Model providers. Each sees the messages and the tool definitions, and nothing else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from arc_eval.config.agent import AgentConfig
from arc_eval.models.base import Model
from arc_eval.models.remote import RemoteModel
from arc_eval.models.scripted import ScriptedModel
from proving_ground_edges.llm import async_client


@asynccontextmanager
async def open_model(agent: AgentConfig) -> AsyncIterator[Model]:
    """Give the agent's model, and close its connections afterwards."""
    if agent.is_scripted:
        yield ScriptedModel()
        return
    async with async_client(agent) as client:
        yield RemoteModel(client, agent, temperature=agent.temperature)
