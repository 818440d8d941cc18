"""The three sample agents."""

from pathlib import Path

from arc_eval.simulations.loading import load_suite
from arc_eval.storage import Location, open_storage
from proving_ground_schema import InputError
from proving_ground_schema.files import write_text

SAMPLES = Path(__file__).parent.parent / "samples"
AGENTS = ("weather_agent_v1.yaml", "database_agent.yaml", "calculator_agent.yaml")


def _files_for(folder: Path) -> dict[Path, str]:
    """Give what is to be written, or refuse if that would overwrite anyone's work."""
    files = {folder / file.name: file.read_text("utf-8") for file in sorted(SAMPLES.glob("*.yaml"))}
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            message = "already exists and is not the sample; move it, or choose another folder"
            raise InputError(message, file=path)
    return files


async def init(folder: str | Path, *, store: Location = None) -> dict[Path, int]:
    """Write the sample agents and their scenarios, store them, and give each config's version.

    Raises:
        InputError: A file of the same name has other content. Nothing was written.
    """
    files = _files_for(Path(folder))
    async with open_storage(store) as storage:
        for path, text in files.items():
            write_text(path, text)
        configs = [Path(folder) / name for name in AGENTS]
        return {config: await storage.save_suite(load_suite(config)) for config in configs}
