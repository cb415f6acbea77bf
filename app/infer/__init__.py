"""What Ebbnote works out about a note with no LLM: its kind, its day, and the notes that it puts in doubt."""
