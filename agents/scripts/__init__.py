"""Scripts that pause. One goes on by running again from the top, with what it had done given back to it."""
