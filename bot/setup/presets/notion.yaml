about: Pages and databases, from Notion's hosted server
checked_against:
  - Public listings of the server's tools, in stored copies
credentials: {}
note: "Everyone acts with the account that signs in. For each person's own, set `identity: personal`."
server:
  url: https://mcp.notion.com/mcp
  oauth: {identity: shared}
tools:
  notion.notion-search: {effect: read}
  notion.notion-fetch: {effect: read}
  notion.notion-get-*: {effect: read}
