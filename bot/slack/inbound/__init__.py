"""What comes in from Slack: messages, files and clicks."""
