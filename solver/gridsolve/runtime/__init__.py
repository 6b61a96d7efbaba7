"""Runs tasks, in the process or on Ray. The only importer of Ray."""
