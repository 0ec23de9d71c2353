"""The failures that are somebody's to mend. Any other exception is a bug."""


class SetupError(Exception):
    """The operator's mistake. The message says what is wrong and how to fix it."""


class ToolError(Exception):
    """A tool call was refused or failed. The message is shown to the code that made it."""


class NoSuchTool(ToolError, LookupError):
    pass


class Unavailable(ToolError):
    """The far end could not be reached, or would not serve: no change to the calling code mends that."""


class ServerDown(Unavailable):
    """A whole toolset cannot be used at present."""


class OutcomeUnknown(Unavailable):
    """A call was sent and no reply came, so it may or may not have taken effect."""


class ResultTooLarge(OutcomeUnknown):
    """The reply was given up unread. It is no outage, since the calling code can ask for less."""
