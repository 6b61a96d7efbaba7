"""Named byte strings in a folder, in a bucket or on a web server."""
