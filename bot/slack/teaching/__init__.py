"""Teaching from Slack: who may be told what was taught, the listings, and Not right."""
