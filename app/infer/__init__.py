"""What Ebbnote works out about a note with no LLM: its kind, and the notes that it puts in doubt."""
