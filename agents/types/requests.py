"""What a run is asked to do."""

from datetime import datetime
from zoneinfo import ZoneInfo

from pydantic import Field

from agents.types import jobs
from agents.types.base import Json, Micros, Value, now

KEYWORDS: dict[str, jobs.Word] = {
    **{"stop": "stop", "new": "new", "files": "files", "help": "help"},
    **{"run": "runbooks", "runbooks": "runbooks"},
}


class Allowance(Value):
    """Leave to call one tool a number of times without a card."""

    tool: str
    count: int = Field(gt=0)
    arguments: dict[str, Json] = Field(default_factory=dict)
    """Arguments that each call must have, with these values."""


class Policy(Value):
    """How a request is treated, which follows from where it came from."""

    attended: bool
    """Whether a person waits for it, who can approve a plan or add budget."""
    steerable: bool
    """Whether the requester's later messages speak to its run."""
    rate_limited: bool


class Request(Value):
    """One thing that a person or the clock asked for. Its id is also the id of its run."""

    id: str
    """Derived from the source, so that a second delivery is the same request."""
    thread: str
    """Requests in one thread share a history and a workspace, and run one at a time."""
    user: str
    channel: str
    view: str
    """The name of the View that answers."""
    address: dict[str, Json] = Field(default_factory=dict)
    """Where the answer goes. Only the view reads it, and a skill is told its `thread_ts`."""
    position: str = ""
    """Where in its thread the request stands. Only the view reads it, and a skill is told it."""
    text: str = ""
    plain_reply: bool = False
    """Whether it was not addressed to the bot. It can answer a question, and decides no other card."""
    edits: str | None = None
    """When it is the new wording of an earlier message: the run that was working on that message."""
    script: str | None = None
    """Python to run in place of the model."""
    runbook: jobs.RunbookCall | None = None
    """A runbook to run. When the request is stored, `script` gets its code as it is then."""
    skill: str | None = None
    """A skill to follow. With no model, its own script runs."""
    named_skill: str | None = None
    """A skill that its words name. The model is given its instructions, and need not follow them."""
    args: dict[str, Json] = Field(default_factory=dict)
    """For the skill's scripts."""
    since: datetime | None = None
    """When the schedule last fired with success."""
    previous: str | None = None
    """What the schedule last posted. It is data, as `events` are."""
    brief: str = ""
    """What the host tells the model about this request, beside the person's words."""
    routine: dict[str, Json] | None = None
    """When the run is to propose a routine: the arguments that are already settled."""
    repeats: str | None = None
    """The run that the routine is made from."""
    only: list[str] | None = None
    """The only tools that it may call."""
    user_name: str = ""
    timezone: str | None = None
    """The requester's, or the schedule's."""
    refusal: str = ""
    """Why it is answered with this and not carried out."""
    admin: bool = False
    plan: bool = False
    """Whether a plan must be approved before any code runs."""
    budget: Micros | None = None
    """Replaces the configured ceiling for a run."""
    daily_budget: Micros | None = None
    """For all the runs of its schedule in a day."""
    events: list[dict[str, Json]] = Field(default_factory=list)
    """What a watch fired on. Untrusted: it is data, and its URLs are not supplied."""
    allow: list[Allowance] = Field(default_factory=list)
    """Standing grants."""
    script_allow: list[Allowance] = Field(default_factory=list)
    """Standing grants that are its script's alone, and end when that wakes the model."""
    daily_writes: int | None = None
    """All that the grants of its schedule's runs may send in a day."""
    schedule: str | None = None
    rehearsal: bool = False
    """Whether writes are only recorded, with no card and nothing sent."""
    created_at: datetime = Field(default_factory=now)

    @property
    def policy(self) -> Policy:
        attended = self.schedule is None
        return Policy(attended=attended, steerable=attended and self.script is None, rate_limited=attended)

    @property
    def job(self) -> jobs.Job:
        """What carries it out. No other code works that out from the fields."""
        if self.refusal:
            return jobs.Keyword("refused")
        script = None
        if self.script is not None:
            has_prompt = self.schedule is not None and bool(self.text)
            script = jobs.Script(self.script, may_wake=has_prompt, runbook=self.runbook)
        if self.skill:
            return jobs.Skill(self.skill, script)
        if script:
            return script
        word = KEYWORDS.get(self.text.strip(" \n.!?`*_").lower())
        return jobs.Keyword(word) if word and self.is_talk else jobs.Ask()

    @property
    def keyword(self) -> jobs.Word | None:
        """The word, when its job is a keyword."""
        job = self.job
        return job.word if isinstance(job, jobs.Keyword) else None

    @property
    def may_wake(self) -> bool:
        """Whether it has a script that can hand it on to the model."""
        job = self.job
        script = job.script if isinstance(job, jobs.Skill) else job
        return isinstance(script, jobs.Script) and script.may_wake

    @property
    def lacks_arguments(self) -> bool:
        """Whether it names a runbook that exists, and was refused for its arguments."""
        return bool(self.refusal and self.runbook and self.runbook.is_incomplete)

    @property
    def is_watch_fire(self) -> bool:
        return self.schedule is not None and bool(self.events) and self.routine is None

    def local_time(self, default: ZoneInfo) -> datetime:
        return self.created_at.astimezone(ZoneInfo(self.timezone) if self.timezone else default)

    @property
    def is_talk(self) -> bool:
        """Whether it is only a person's words."""
        jobs_given = (self.script, self.runbook, self.skill, self.schedule, self.routine)
        return all(given is None for given in jobs_given)
