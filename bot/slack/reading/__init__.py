"""Reading Slack for a run: a thread, its messages and their files."""
