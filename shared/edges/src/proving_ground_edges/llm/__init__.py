"""Calling a model through any OpenAI-compatible endpoint. `openai` loads only on first use."""

from proving_ground_edges.llm.client import async_client, complete
from proving_ground_edges.llm.endpoint import Endpoint
from proving_ground_edges.llm.errors import EndpointError, ErrorKind

__all__ = ["Endpoint", "EndpointError", "ErrorKind", "async_client", "complete"]
