"""The tour's stops: what each one asks, and what the visitor does next."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stop:
    title: str
    text: str
    """A slash command, or the words of a mention."""
    hint: str
    then: "Stop | None" = None
    """A second step, whose title is the label of its button."""


SALES = Stop(
    "Analyse a CSV",
    "Total by city against target, with a chart",
    "The bot writes Python, runs it in a sandbox and gets the targets from an MCP tool. "
    "Press Details to see the code.",
)
DATABASE = Stop(
    "Ask a database",
    "Which products brought in the most in the past 30 days?",
    "The code sends SQL to a generated SQLite database, which it can only read. Details shows the query.",
)
DEFINITION = "An active customer has ordered in the past 30 days, test accounts left out."
RECALL = Stop(
    "Ask in a new thread",
    "How many active customers do we have?",
    "Once the note is approved, it comes with requests in every channel. `/dayshift taught` lists it.",
)
TEACH = Stop(
    "Teach it a term",
    f"Remember, for everyone: {DEFINITION}",
    "Only an admin or a teacher, such as Ana, can approve this. Press Approve, then ask in a new thread.",
    RECALL,
)
FIGURE = Stop(
    "Catch a figure",
    "How many orders are there, and what is the average order worth?",
    "Each figure is looked for in what the code printed. The scripted model makes one up, and is caught.",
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
ALERT = Stop(
    "Send an alert",
    "Triggered: payments are failing (a generated alert)",
    "Once the watch is approved, the bot answers each alert in its thread, with no mention.",
)
WATCH = Stop(
    "Triage an alert",
    "When Monitor posts Triggered here, find the cause in the sample database and tell Ben",
    "The card shows a rehearsal on the latest alert. Press Approve, then send an alert.",
    ALERT,
)
FIRE = Stop(
    "Fire the routine",
    "/dayshift schedules",
    "Once a routine is pinned, press Run now. It posts here with no model call, so it costs nothing.",
)
PIN = Stop(
    "Pin a routine",
    "Count the open sample issues by label",
    "Press Repeat this, then Rehearse, then Approve. Then fire the routine.",
    FIRE,
)
STOPS = (SALES, DATABASE, TEACH, FIGURE, STOCKS, WRITES, BUDGET, REPORT, WATCH, PIN)
STEPS = {
    step.title: (number, step) for number, stop in enumerate(STOPS, 1) for step in (stop, stop.then) if step
}
"""In order, by title, each with the number of its stop."""
