"""verifiers finds a taskset only by a top-level module's name: `vf-eval automationbench_verifiers`."""

from automationbench.integrations.verifiers import AutomationBenchTaskset

__all__ = ["AutomationBenchTaskset"]
