"""What `slack.post` sends: to a channel or a colleague, with or without files."""
