"""One module for each topic of scripts/benchmark.py. A topic has a docstring and `run(trial)`."""
