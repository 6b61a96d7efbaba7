"""Runs tasks, on threads or on Ray.

Ray is imported only in this package, and never by the driver, which is the process that runs the
user's command and commits the results.
"""
