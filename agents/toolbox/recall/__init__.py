"""Past runs: the `runs` tools, and the lines about them that come with a request."""
