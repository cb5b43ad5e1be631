"""An index over HTTP and MCP. docs/server.md is its manual."""
