"""An alert's life: what its events mean for it, how it is stored, and what mutes it."""
