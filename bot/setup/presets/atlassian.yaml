about: Jira and Confluence, from Atlassian's hosted server
checked_against:
  - Public configurations, for the address. The rules go by the verb
credentials: {}
note: "Everyone acts with the account that signs in. For each person's own, set `identity: personal`."
server:
  url: https://mcp.atlassian.com/v1/mcp
  oauth: {identity: shared}
tools:
  atlassian.get*: {effect: read}
  atlassian.search*: {effect: read}
