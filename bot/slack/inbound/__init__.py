"""What comes in from Slack: messages and clicks."""
