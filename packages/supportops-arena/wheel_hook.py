"""Loads the workspace's wheel hook. An sdist carries the hook itself under this name."""

import runpy
from pathlib import Path

Hook = runpy.run_path(str(Path(__file__).parents[2] / "shared" / "wheel_hook.py"))["SiblingPins"]
