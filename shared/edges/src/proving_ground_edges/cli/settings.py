"""Settings come from flags, then the environment, then `.env` in the current folder."""

from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from proving_ground_edges.env_file import ENCODING, ENV_FILE, reading_env_file
from proving_ground_schema import InputError
from proving_ground_schema.files.causes import cause


class Settings(BaseSettings):
    """A package's settings. A subclass sets its own ``env_prefix``."""

    # One `.env` serves all four packages, so another's variables are no mistake.
    model_config = SettingsConfigDict(
        env_file=ENV_FILE,
        env_file_encoding=ENCODING,
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )


S = TypeVar("S", bound=Settings)


def load_settings(settings: type[S], **flags: Any) -> S:
    """Read `settings`. A flag that is None was not given."""
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        with reading_env_file():
            return settings(**given)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        variable = f"{settings.model_config.get('env_prefix', '')}{name}".upper()
        source = f"--{name.replace('_', '-')}" if name in given else variable
        raise InputError(cause(fault), file=source) from None
