"""The MCP server. It needs the mcp extra, and only the `mcp` command imports it."""
