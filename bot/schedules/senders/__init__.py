"""Those who send webhooks: how each proves its secret, what its body means, and what reply it needs."""
