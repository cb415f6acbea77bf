"""What Ebbnote keeps in the folders of the person who runs it, apart from any notebook."""
