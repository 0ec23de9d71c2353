"""What each run did: its events as they are stored, and as typed entries."""
