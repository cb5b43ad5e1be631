"""An index over HTTP and MCP. docs/server.md is its manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import `app` or `options` on first use, so that `import findry` is enough for them."""
        if name not in ("app", "options"):
            raise AttributeError(f"module 'findry.server' has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
