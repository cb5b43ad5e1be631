"""The JSON API."""

from findry.server.api import accounts, documents, searching, status

ROUTERS = (searching.router, documents.router, accounts.router, status.router)
