"""The records and file formats that the Proving Ground packages share."""

from proving_ground_schema.episodes import Episode, Step
from proving_ground_schema.errors import InputError
from proving_ground_schema.estimates import Estimate

__all__ = ["Episode", "Estimate", "InputError", "Step"]
