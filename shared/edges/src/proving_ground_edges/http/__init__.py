"""What every HTTP service has in common. It needs the extra ``http``."""

from proving_ground_edges.http.errors import ApiError
from proving_ground_edges.http.page_routes import add_page
from proving_ground_edges.http.rates import RateLimit
from proving_ground_edges.http.service import make_service
from proving_ground_edges.http.serving import running, serve
from proving_ground_edges.http.tokens import bearer_token, require_token

__all__ = [
    "ApiError",
    "RateLimit",
    "add_page",
    "bearer_token",
    "make_service",
    "require_token",
    "running",
    "serve",
]
