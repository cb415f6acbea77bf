"""What callers send and get: request schemas, typed replies, and the replies as text."""
