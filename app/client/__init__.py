"""Calling the operations, on a notebook of this machine or on a server."""
