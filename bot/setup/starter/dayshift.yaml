# Every key is optional. Secrets go in .env, and ${NAME} reads one from there.

# Budgets turn over at midnight in this zone.
timezone: UTC

# model:
#   name: anthropic:claude-sonnet-5-5   # any LangChain provider:model

# sandbox:
#   backend: modal                      # needed on macOS

# Ceilings, in dollars.
budgets:
  run: 1
  user_daily: 10
  channel_daily: 25
  schedules_daily: 30
  total_daily: 50
  total_monthly: 500

# `dayshift connect` lists the servers that it can add for you.
mcpServers:
  # mine: {url: "https://example.com/mcp", headers: {Authorization: "Bearer ${MY_TOKEN}"}}

# A write waits for approval. Rules go by glob, and later ones win.
tools:
  # "mine.delete_*": {effect: deny}
