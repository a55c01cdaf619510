"""Simulated SaaS apps: one folder a vendor, on the shared `core`."""
