"""Worlds and episodes over HTTP."""
