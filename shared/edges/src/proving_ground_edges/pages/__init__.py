"""Pages that are live or saved as one file, and load nothing from elsewhere. Extra ``pages``."""

from proving_ground_edges.pages.page import Page

__all__ = ["Page"]
