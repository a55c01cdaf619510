"""An episode: one agent's attempt at one task, with its tools."""
