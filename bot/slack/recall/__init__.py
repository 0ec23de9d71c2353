"""Where past runs stand in Slack."""
