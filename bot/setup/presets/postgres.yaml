about: Read-only SQL on your own database, through Postgres MCP Pro
checked_against:
  - crystaldba/postgres-mcp, README.md
credentials:
  POSTGRES_URL: postgresql://USER:PASSWORD@HOST/NAME, for a role that can only read
note: >-
  Its SQL runs with no approval because `--access-mode=restricted` makes it read-only.
  If you change that, remove its rules under `tools`.
server:
  command: uvx
  # It does not start on mcp 2.
  args: [--python, "3.12", --with, mcp<2, postgres-mcp@0.3.0, --access-mode=restricted]
  cwd: /  # Away from .env
  unwrap: true
  env:
    DATABASE_URI: ${POSTGRES_URL:-}
tools:
  postgres.list_*: {effect: read}
  postgres.get_*: {effect: read}
  postgres.analyze_*: {effect: read}
  postgres.explain_query: {effect: read}
  postgres.execute_sql: {effect: read}
