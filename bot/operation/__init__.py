"""What keeps a bot fit to run for years: health, metrics and retention. Start at upkeep.py."""
