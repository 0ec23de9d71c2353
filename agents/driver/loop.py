"""Think, act, observe, until there is an ending."""

import re
from dataclasses import dataclass, field

from pydantic import ValidationError

from agents import endings, prompts
from agents.actions.base import Observation, RunContext
from agents.actions.tools import CallTool, usable
from agents.driver.figure_check import FigureCheck
from agents.driver.repeats import RepeatDetector
from agents.endings import Check, Ending, Halt
from agents.model import history
from agents.model.decoding import Reply
from agents.model.failures import EMPTY, OVERFLOW
from agents.model.messages import Call, Message, Prompt, PromptPrefix, result, user
from agents.toolbox import search

SKILLS_BYTES = 1000
WRITTEN_CALL = re.compile(
    r'</?tool_call>|\{"name": *"\w+", *"arguments":|```python\n[^`]*(print\(|from tools)'
)
"""Small models write out a call, or its code, instead of making the call."""
ANNOUNCEMENT = re.compile(
    r"(\W*\w+[,.!] )?(now |first |next )?"
    r"(let me|let.s|i.ll|i will|i.m going to|i need to|checking|looking|fetching|running)\b[^\n]*$|.*:$"
    r"|(?!\w*thing)\w{2,}ing (the|an?|all|for|up|your|this|these|those)\b[^\n\d,.]*\.*$",
    re.IGNORECASE | re.DOTALL,
)
"""Words beside a call that only say what is about to be done."""
NOT_RUN = (
    "[Nothing ran: that was only text. Call execute_code with a short script that prints the result. "
    "If you were asked only for the code, repeat your answer.]"
)
CUT_OFF = "[Your reply was cut off or malformed, and no call in it was run. Try again, more briefly.]"
NOT_POSTED = "[That reply was not posted, as more was said meanwhile. Your answer must still include it.]"
WRAP_UP = "[This run has reached its limit. Call no tool. Say what you found, and what is left to do.]"
DIRECT = (
    "\n[Code has failed this way three times and is switched off for this request. "
    "Make one tool call at a time with call_tool, and answer from the results.]"
)


class Thought(Reply):
    check: Check | None = None
    """Of its words. Made in the step that got them, so that an answer costs no step more."""


@dataclass
class Agent:
    context: RunContext
    _figures: FigureCheck = field(init=False)
    _repeats: RepeatDetector = field(default_factory=RepeatDetector)
    _said_beside: str = ""
    """An answer written beside the last turn's calls, which some models do not repeat."""
    _can_summarise: bool = True

    def __post_init__(self) -> None:
        self._figures = FigureCheck(self.context)

    async def run(self) -> Ending | None:
        """None when the model has started a runbook."""
        ending = None
        try:
            while ending is None and self.context.state.runbook is None:
                ending = await self._turn()
        except Halt as halt:
            ending = halt.ending
        return ending and self._figures.or_draft(ending)

    async def _turn(self) -> Ending | None:
        """None when there is more to do."""
        if limit := self._limit_reached():
            return self._figures.standing_draft or await self._wrap_up(limit)
        thought = await self._think()
        match thought.stop:
            case "end":
                return self._conclude(thought)
            case "refusal":
                return endings.failed("model: refusal", "The model declined this request.")
            case "overflow":
                return OVERFLOW
            case "cut_off":
                self._said_beside = ""
                self._repeats.count_cut_off()
                self.context.messages.append(user(CUT_OFF))
                return None
            case _:
                return await self._act(thought)

    async def _think(self) -> Thought:
        """Most turns take one step. Only when that finds something to do first are there more."""
        context, state = self.context, self.context.state
        await context.report("Thinking")
        thought = await context.steps.run("think", Thought | None, self._ask_if_ready, context.guard)
        if thought is None:
            await self._hear_requester()
            await self._compact()
            thought = await context.steps.run("think again", Thought, self._ask, context.guard)
        state.turns += 1
        state.frame = state.frame or thought.frame
        context.messages.append(thought.message)
        return thought

    async def _ask_if_ready(self) -> Thought | None:
        inbox = self.context.inbox
        if self._summary_point() or (inbox and await inbox.has_news()):
            return None
        thought = await self._ask()
        # A reply to words that were edited meanwhile is neither posted nor acted on.
        return None if inbox and await inbox.has_edit() else thought

    async def _ask(self) -> Thought:
        context, state = self.context, self.context.state
        frame = state.frame or await self._prompt_prefix()
        # The fallback changes the tools, which costs the cache and the thoughts so far, once.
        offered = {*frame.actions, CallTool.tool_name} if state.direct else frame.actions
        tools = [action.describe() for action in context.actions if action.tool_name in offered]
        prompt = Prompt(system=frame.system, messages=context.messages, tools=tools)
        reply = await context.model.ask(context.caller, prompt, "turn")
        words = self._words_for_people(reply.message)
        check = await self._figures.of(words, frame.system) if words else None
        return Thought(**dict(reply) | {"frame": None if state.frame else frame, "check": check})

    def _words_for_people(self, said: Message) -> str:
        if not said.calls:
            return said.text or self._said_beside
        reasons = [str(call.arguments.get("reason") or "") for call in said.calls]
        return "\n\n".join(filter(None, [said.text, *reasons]))

    async def _prompt_prefix(self) -> PromptPrefix:
        context = self.context
        entries, library = await usable(context), await context.skills.seen_by(context.caller)
        tools = search.overview(entries, context.gate.catalogue.toolsets)
        skills = library.overview(SKILLS_BYTES, [entry.name for entry in entries])
        actions = [action.tool_name for action in context.actions if await action.offered(context)]
        system = prompts.render(
            "system", tools=tools, skills=skills, sandbox=context.sandbox, actions=actions
        )
        return PromptPrefix(system=f"{system}\n\n{context.instructions}".strip(), actions=actions)

    async def _act(self, thought: Thought) -> Ending | None:
        said, messages = thought.message, self.context.messages
        self._said_beside = "" if ANNOUNCEMENT.match(said.text) else said.text
        pictures: list[Message] = []
        pinned: list[str] = []
        handed_over = ""
        try:
            for call in said.calls:
                seen = await self._take(call)
                messages.append(result(call, seen.text, is_error=bool(seen.failure), audience=seen.audience))
                if seen.image:
                    pictures.append(Message(role="user", text=seen.text, image=seen.image))
                if seen.pinned:
                    pinned.append(seen.pinned)
                if seen.prose:
                    self._figures.prose = seen.prose
                if seen.question:
                    question = seen.question.explained(said.text, is_posted=True)
                    return endings.asking(question, said.text).model_copy(update={"check": thought.check})
                if seen.runbook:
                    self.context.state.runbook = seen.runbook
                    messages[:] = history.answered(messages)
                    return None
                self._observe(call, seen)
                handed_over = seen.answer
        finally:
            messages += pictures  # Providers want every result before anything else.
            for text in pinned:
                history.pin(messages, text)
        return await self._answer_as_handed(handed_over) if handed_over else None

    async def _take(self, call: Call) -> Observation:
        context = self.context
        kind = next((action for action in context.actions if action.tool_name == call.name), None)
        if kind is None:
            advice = f"You have no tool {call.name}. Import tools.* in execute_code."
            return Observation(text=advice, failure="no such action")
        if kind.does_work and context.state.needs_plan:
            return Observation(text="Plan mode: call propose_plan first.", failure="no plan")
        try:
            action = kind.model_validate({k: v for k, v in call.arguments.items() if v is not None})
        except ValidationError as error:
            wrong = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return Observation(text=f"Wrong arguments for {call.name}: {wrong}", failure="wrong arguments")
        await context.report(action.label)
        return await action.take(context)

    def _observe(self, call: Call, seen: Observation) -> None:
        """Break out of a rut: first by giving up on code, then by giving up."""
        context, state = self.context, self.context.state
        if not seen.failure:
            self._repeats.count_success(call, seen)
            return
        self._said_beside = ""
        has_fallback = call.name == "execute_code" and not (state.direct or state.needs_plan)
        if self._repeats.count_failure(seen, has_fallback=has_fallback):
            state.direct = True
            context.messages[-1] = result(call, seen.text + DIRECT, is_error=True)
            context.steps.note("fallback", agent=context.caller.agent, mode="direct", after=seen.failure)

    def _conclude(self, thought: Thought) -> Ending | None:
        """For a reply that makes no call."""
        if self.context.state.turns == 1 and WRITTEN_CALL.search(thought.message.text):
            self.context.messages.append(user(NOT_RUN))
            return None
        answer = thought.message.text or self._said_beside
        return self._answer(answer, thought.check) if answer else EMPTY

    async def _answer_as_handed(self, text: str) -> Ending | None:
        """End with the words that a skill handed over, unless the requester has said more."""
        context, frame = self.context, self.context.state.frame

        async def check() -> tuple[bool, Check | None]:
            if context.inbox and await context.inbox.has_news():
                return True, None
            return False, await self._figures.of(text, frame.system if frame else "")

        has_news, checked = await context.steps.run("hand over", tuple[bool, Check | None], check)
        if has_news:
            context.messages.append(user(NOT_POSTED))
            return None
        context.messages.append(Message(role="assistant", text=text))
        return self._answer(text, checked)

    def _answer(self, text: str, check: Check | None) -> Ending | None:
        """None when it goes back to the model for its figures."""
        ending = endings.answered(text, check)
        if self._limit_reached() or not self._figures.send_back(ending):
            return ending
        self._said_beside = ""
        return None

    async def _hear_requester(self) -> None:
        inbox, messages = self.context.inbox, self.context.messages
        if inbox is None:
            return
        known = len(messages)
        await inbox.take_in(self.context.guard)
        if len(messages) > known:
            self._figures.requester_said_more()
        if messages[-1].role == "user" and not messages[-1].image:
            self._said_beside = ""

    def _summary_point(self) -> int:
        """How many of the first messages are due to be summarised."""
        if not self._can_summarise:
            return 0
        return history.cut(self.context.messages, self.context.model.settings.history_tokens) or 0

    async def _compact(self) -> None:
        context, messages = self.context, self.context.messages

        async def summarise() -> tuple[int, str] | None:
            index = self._summary_point()
            if not index:
                return None
            await context.report("Summarising the thread so far")
            return index, await history.summarise(context.model, context.caller, messages[:index])

        if made := await context.steps.run("compact", tuple[int, str] | None, summarise, context.guard):
            index, summary = made
            # With no summary the history stays whole, and the next run tries again.
            self._can_summarise = bool(summary)
            if summary:
                messages[:] = history.compacted(messages, index, summary, context.request.text)

    def _limit_reached(self) -> str | None:
        if self.context.state.turns >= self.context.limits.steps:
            return f"{self.context.limits.steps} steps"
        if self.context.steps.seconds >= self.context.limits.seconds:
            return f"{self.context.limits.seconds:g} seconds"
        return None

    async def _wrap_up(self, limit: str) -> Ending:
        self.context.messages.append(user(WRAP_UP))
        if self.context.inbox:  # No work follows, so what the requester has added needs a run of its own.
            self.context.inbox.is_open = False
        so_far = await self._think()
        note = f"_I stopped at the limit of {limit} for one run. Ask me to go on if you want the rest._"
        ending = endings.failed(f"limit: {limit.split()[1]}", f"{so_far.message.text}\n\n{note}".strip())
        return ending.model_copy(update={"check": so_far.check})
