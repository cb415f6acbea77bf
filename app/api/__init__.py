"""What callers send and get: request schemas, typed replies, and the replies as text."""

# The fields of the ask that a hook makes for each prompt, and that the dashboard lets the user try.
UNASKED_RECALL = {"strict": True, "top_k": 3, "budget": 400}
