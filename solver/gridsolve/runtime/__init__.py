"""Runs tasks, on threads or on Ray. Only `runtime.ray` imports Ray, and only in processes of its own."""
