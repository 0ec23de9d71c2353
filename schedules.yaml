# To switch one on: set its channel, invite the bot there, and change `enabled` to true.
# Edits are picked up while the bot runs. Try one first with: dayshift schedules run NAME --dry-run
# timezone: America/New_York   # default: the one in dayshift.yaml
schedules:
  - name: morning-digest
    cron: "0 9 * * 1-5"
    channel: "#general"
    skill: daily-digest
    budget: 0.50
    enabled: false

  - name: weekly-report
    cron: "0 8 * * 1"
    channel: "#general"
    skill: weekly-report
    prompt: last week
    budget: 0.50
    enabled: false

  # With `replace`, each fire edits one message. This one runs runbooks/revenue.py.
  # - name: board
  #   cron: "*/15 * * * *"
  #   channel: "#general"
  #   runbook: revenue
  #   replace: true

  # A watch fires on events. This one takes Alertmanager, Grafana, PagerDuty or Sentry at /hooks/pages.
  # First put a secret in .env, such as the output of: openssl rand -hex 32
  # - name: pages
  #   when: {webhook: {secret: "${HOOK_SECRET}"}}
  #   channel: "#alerts"
  #   prompt: Find the cause.
