"""Reading language: text goes in, and plain values come out."""
