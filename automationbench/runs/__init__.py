"""A run: many episodes of one agent, kept in a folder."""
