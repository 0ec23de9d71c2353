"""Runbooks on Slack: the command, the form, and what Home shows of them."""
