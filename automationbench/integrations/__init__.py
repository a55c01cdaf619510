"""Thin layers over the one episode, for agents and trainers of your own. docs/integrations.md is the guide."""
