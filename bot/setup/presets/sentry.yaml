about: Errors, traces and releases, from Sentry's hosted server
checked_against:
  - Public configurations, for the address. The rules go by the verb
credentials: {}
note: "Everyone acts with the account that signs in. For each person's own, set `identity: personal`."
server:
  url: https://mcp.sentry.dev/mcp
  oauth: {identity: shared}
tools:
  sentry.find_*: {effect: read}
  sentry.get_*: {effect: read}
  sentry.search_*: {effect: read}
