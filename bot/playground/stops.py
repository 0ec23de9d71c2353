"""The tour's stops: what each one asks, and what the visitor does next."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stop:
    title: str
    text: str
    """A slash command, or the words of a mention. For the incident, the prompt of its watch."""
    hint: str
    then: "Stop | None" = None
    """A second step, whose title is the label of its button."""


SALES = Stop(
    "Analyse a CSV",
    "Total by city against target, with a chart",
    "The bot writes Python, runs it in a sandbox and gets the targets from an MCP tool. "
    "Press Details to see the code.",
)
POSTMORTEM = Stop(
    "Write the postmortem",
    "Write the postmortem",
    "A skill builds the timeline from this thread, the alert, the writes and the commits.",
)
INCIDENT = Stop(
    "Handle an incident",
    "Find the cause. If a deploy caused it, roll that back and wait until the errors stop.",
    "A bad deploy has set off an alert. The rollback needs two people: approve it as Ana, "
    "then switch *You are* to Ben and approve again.",
    POSTMORTEM,
)
RUNBOOK = Stop(
    "Run a runbook",
    "/dayshift run restart minutes=1",
    "A runbook is a script with a form, and needs no model. Press Approve. Check now ends a wait early.",
)
FIGURE = Stop(
    "Catch a figure",
    "How many orders are there, and what is the average order worth?",
    "Each figure is looked for in what the code printed. The scripted model makes one up, and is caught.",
)
DATABASE = Stop(
    "Ask a database",
    "Which products brought in the most in the past 30 days?",
    "The code sends SQL to a generated SQLite database, which it can only read. Details shows the query.",
    FIGURE,
)
DEFINITION = "An active customer has ordered in the past 30 days, test accounts left out."
RECALL = Stop(
    "Ask in a new thread",
    "How many active customers do we have?",
    "Once the note is approved, it comes with requests in every channel.",
)
TEACH = Stop(
    "Teach it a term",
    f"Remember, for everyone: {DEFINITION}",
    "Only a teacher or an admin can approve this. Press Approve as Ana, then ask in a new thread.",
    RECALL,
)
STOCKS = Stop(
    "Research, with a PDF",
    "Compare MOSS and QUIL over the past year in a PDF, and research the news on each in parallel",
    "Two subagents read the news while the main agent makes the PDF. The companies are made up.",
)
WRITES = Stop(
    "Approve writes",
    "File a sample issue for each of the 3 worst stocks of the past 90 days, then label each one review",
    "Nothing is sent until you press Approve. Request changes lets you leave some out.",
)
BUDGET = Stop(
    "Reach a budget",
    "Which 5 sample stocks were the most volatile in the past year?",
    "The tour gives this run one cent, so it pauses before it can spend more. Press Add budget.",
)
REPORT = Stop(
    "Weekly report",
    "/report weekly",
    "A skill reads the git history and the channels, and computes every figure.",
)
FIRE = Stop(
    "Fire the routine",
    "/dayshift schedules",
    "Press Run now. The routine posts here with no model call, so it costs nothing.",
)
PIN = Stop(
    "Pin a routine",
    "Count the open sample issues by label",
    "Press Repeat this, then Rehearse, then Approve. Then fire the routine.",
    FIRE,
)
STOPS = (SALES, INCIDENT, RUNBOOK, DATABASE, TEACH, STOCKS, WRITES, BUDGET, REPORT, PIN)
ON_OPS = (INCIDENT, RUNBOOK)
"""These need the sample company's service, with its watch, its rule and its runbooks."""
