"""Importing a user's own code, and extras that may not be installed."""

import functools
import hashlib
import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from proving_ground_schema import InputError
from proving_ground_schema.errors import unknown


def require_extra(module: str, *, package: str, extra: str) -> None:
    """Say how to install `module` if it is missing. `package` is a folder under packages/."""
    if importlib.util.find_spec(module) is None:
        raise InputError(
            f"this needs {module}; in a clone of Proving Ground, run: "
            f'pip install "./packages/{package}[{extra}]"'
        )


def load_object(spec: str) -> Any:
    """The object that ``module:object`` or ``file.py:object`` names. This runs the user's code."""
    source, _, name = spec.rpartition(":")
    if not source or not name:
        raise InputError("expected module:object or file.py:object", file=spec)
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # The user's code can raise anything.
        raise user_code_error(error, source) from error
    try:
        return functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        names = [known for known in vars(module) if not known.startswith("_")]
        raise InputError(unknown("name", name, names), file=source) from None


def user_code_error(error: BaseException, source: str) -> InputError:
    """An exception from a user's code, placed at the last line of theirs that ran."""
    if isinstance(error, SyntaxError):
        return InputError(f"SyntaxError: {error.msg}", file=error.filename, line=error.lineno)
    message = f"{type(error).__name__}: {error}"
    stem = Path(source).stem if source.endswith(".py") else source.rpartition(".")[2]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).stem == stem:
            return InputError(message, file=frame.filename, line=frame.lineno)
    return InputError(message, file=source)


def _import_module(name: str) -> ModuleType:
    _search(Path.cwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError("no such file", file=path)
    path = path.resolve()
    # A name of its own, so that a user's `random.py` displaces no other module.
    name = f"_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        _search(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise InputError("is not Python source", file=path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search(folder: Path) -> None:
    """Let the user's code import its neighbours, as it could under `python file.py`."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
