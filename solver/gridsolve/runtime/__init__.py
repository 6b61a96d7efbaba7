"""Runs tasks, on threads or on Ray. Ray is imported only here, and never by the driver's process."""
