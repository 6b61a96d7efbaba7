"""Discovers and solves tables in which moves may lead back to the same layer.

discovery.py and retrograde.py are the driver's scripts, which stages.py runs. tasks.py is the
workers' side of their steps. docs/internals/cycles.md explains the method.
"""
