"""The encoding and the kernel that solve any game which is written against `Rules`."""
