"""Alerts in Slack: their messages, their buttons, and where a watch's reply goes."""
