"""The pages. Each works without JavaScript, which only makes them livelier."""

from findry.server.pages import accounts, documents, operating, searching, sessions

ROUTERS = (searching.router, documents.router, sessions.router, accounts.router, operating.router)
