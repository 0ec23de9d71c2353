"""What lets a script pause, and later go on by running again from the top."""
