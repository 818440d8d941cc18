"""Run an agent while its tools misbehave, and find out how reliable it is and why it fails."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
