"""API clients for reference solutions. Everything they know comes through the agent's tools."""
