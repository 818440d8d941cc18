"""Choosing an LLM provider for each request."""

from rl_commons.adapters.providers.decisions import Decision
from rl_commons.adapters.providers.request import Request
from rl_commons.adapters.providers.selector import ProviderSelector
from rl_commons.adapters.providers.settings import Provider, Weights

__all__ = ["Decision", "Provider", "ProviderSelector", "Request", "Weights"]
