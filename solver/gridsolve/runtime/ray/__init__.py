"""Runs tasks on Ray, by way of a child process: the relay.

Ray's client ends its whole process, with no exception and no message, when the node that it is
attached to dies. It also allows a process only one session. So the driver never imports Ray:
`connection` is its end of a socket, and `relay` is the other.
"""
