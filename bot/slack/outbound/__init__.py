"""What goes out to Slack: progress, answers, files and cards."""
