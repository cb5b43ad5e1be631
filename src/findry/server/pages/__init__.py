"""The pages. Each works without JavaScript, which only makes them livelier."""

from findry.server.pages import accounts, documents, operating, searching

ROUTERS = (searching.router, documents.router, accounts.router, operating.router)
