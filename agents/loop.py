"""Think, act, observe, until there is an ending."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import ValidationError

from agents import endings, prompts
from agents.actions.base import Action, Observation, RunContext
from agents.actions.tools import usable
from agents.endings import Check, Ending, Halt
from agents.model import history
from agents.model.chat import Model
from agents.model.failures import EMPTY, OVERFLOW
from agents.model.messages import Call, Frame, Message, Prompt, result, user
from agents.model.provider import Reply
from agents.toolbox import search
from agents.types import keep_ends

LIKE_FAILURES = 3
LIKE_CALLS = 4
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
    model: Model
    actions: Sequence[type[Action]]
    messages: list[Message]
    _seen: Counter[str] = field(default_factory=Counter)
    _failures: Counter[str] = field(default_factory=Counter)
    _said_beside: str = ""
    """An answer written beside the last turn's calls, which some models do not repeat."""
    _can_summarise: bool = True
    _prose: str = ""
    _handed: str = ""
    """What a skill handed over as the answer, in the last call of a turn."""
    _draft: Ending | None = None
    """The answer that went back for its figures."""
    _is_draft_behind: bool = False
    """Whether the requester has said more since, and so has to hear if that came to nothing."""

    async def run(self) -> Ending:
        """The check never costs an answer: if a second try fails or cannot be paid for, the first stands."""
        try:
            ending = await self._turns()
        except Halt as halt:
            ending = halt.ending
        if not self._draft or ending.status not in ("failed", "over_budget"):
            return ending
        if not self._is_draft_behind:
            return self._draft
        answer = f"{self._draft.answer}\n\n{ending.answer}".strip()
        return ending.model_copy(update={"answer": answer, "check": self._draft.check})

    async def _turns(self) -> Ending:
        while True:
            if limit := self._limit_reached():
                if self._draft and not self._is_draft_behind:
                    return self._draft
                return await self._wrap_up(limit)
            reply = await self._think()
            if (
                reply.stop == "end"
                and self.context.state.turns == 1
                and WRITTEN_CALL.search(reply.message.text)
            ):
                self.messages.append(user(NOT_RUN))
                continue
            if reply.stop == "end":
                answer = reply.message.text or self._said_beside
                if ending := self._answer(answer, reply.check) if answer else EMPTY:
                    return ending
                continue
            self._said_beside = "" if ANNOUNCEMENT.match(reply.message.text) else reply.message.text
            if reply.stop == "refusal":
                return endings.failed("model: refusal", "The model declined this request.")
            if reply.stop == "overflow":
                return OVERFLOW
            if reply.stop == "cut_off":
                self._said_beside = ""
                self._count_repeat("cut off", "The model's replies keep being cut off. Ask for less at once.")
                self.messages.append(user(CUT_OFF))
            elif ending := await self._act(reply.message):
                return ending.model_copy(update={"check": reply.check}) if ending.question else ending
            elif self._handed and (ending := await self._hand_over()):
                return ending

    async def _hand_over(self) -> Ending | None:
        """None when the model has more to do: the requester has said more, or the answer goes back."""
        text, inbox, frame = self._handed, self.context.inbox, self.context.state.frame

        async def check() -> tuple[bool, Check | None]:
            if inbox and await inbox.has_news():
                return True, None
            return False, await self._check(text, frame.system if frame else "")

        has_news, checked = await self.context.steps.run("hand over", tuple[bool, Check | None], check)
        if has_news:
            self.messages.append(user(NOT_POSTED))
            return None
        self.messages.append(Message(role="assistant", text=text))
        return self._answer(text, checked)

    def _answer(self, text: str, check: Check | None) -> Ending | None:
        """None when it goes back to the model, which happens once in a run."""
        state, ending = self.context.state, endings.answered(text, check)
        if state.sent_back or not (check and (check.untraced or check.unsupplied)) or self._limit_reached():
            return ending
        state.sent_back, self._draft, self._said_beside = True, ending, ""
        self.messages.append(user(prompts.render("untraced", check=check, has_report=bool(self._prose))))
        return None

    async def _check(self, text: str, system: str) -> Check | None:
        """Call this in a step."""
        checker, request = self.context.checker, self.context.request
        return await checker.check(request, f"{text}\n\n{self._prose}", system) if checker else None

    async def _think(self) -> Thought:
        """Most turns take one step. Only when that finds something to do first are there more."""

        async def ask() -> Thought:
            frame = state.frame or await self._frame()
            tools = [action.describe() for action in self.actions if action.tool_name in frame.actions]
            prompt = Prompt(system=frame.system, messages=self.messages, tools=tools)
            reply = await self.model.ask(self.context.caller, prompt, "turn")
            words = reply.message.text or ("" if reply.message.calls else self._said_beside)
            check = await self._check(words, frame.system) if words else None
            return Thought(**dict(reply) | {"frame": None if state.frame else frame, "check": check})

        async def ask_if_ready() -> Thought | None:
            is_long = self._can_summarise and history.cut(self.messages, self.model.settings.history_tokens)
            return None if is_long or (inbox and await inbox.has_news()) else await ask()

        steps, guard, state = self.context.steps, self.context.guard, self.context.state
        inbox = self.context.inbox
        await self.context.report("Thinking")
        if (reply := await steps.run("think", Thought | None, ask_if_ready, guard)) is None:
            if inbox:
                known = len(self.messages)
                await inbox.take_in(guard)
                self._is_draft_behind |= bool(self._draft) and len(self.messages) > known
                if self.messages[-1].role == "user" and not self.messages[-1].image:
                    self._said_beside = ""
            await self._compact()
            reply = await steps.run("think again", Thought, ask, guard)
        state.turns += 1
        state.frame = state.frame or reply.frame
        self.messages.append(reply.message)
        return reply

    async def _frame(self) -> Frame:
        context = self.context
        tools = search.overview(await usable(context), context.gate.catalogue.toolsets)
        skills = (await context.skills.seen_by(context.caller)).overview(SKILLS_BYTES)
        actions = [action.tool_name for action in self.actions if await action.offered(context)]
        system = prompts.render("system", tools=tools, skills=skills, box=context.box, actions=actions)
        return Frame(system=f"{system}\n\n{context.instructions}".strip(), actions=actions)

    async def _act(self, said: Message) -> Ending | None:
        pictures: list[Message] = []
        pinned: list[str] = []
        try:
            for call in said.calls:
                seen = await self._take(call)
                self.messages.append(result(call, seen.text, is_error=bool(seen.failure)))
                if seen.image:
                    pictures.append(Message(role="user", text=seen.text, image=seen.image))
                self._prose, self._handed = seen.prose or self._prose, seen.answer
                if seen.pinned:
                    pinned.append(seen.pinned)
                if seen.question:
                    return endings.asking(seen.question.explained(said.text), said.text)
                self._watch(call, seen)
            return None
        finally:
            self.messages += pictures  # Providers want every result before anything else.
            for text in pinned:
                history.pin(self.messages, text)

    async def _take(self, call: Call) -> Observation:
        kind = next((action for action in self.actions if action.tool_name == call.name), None)
        if kind is None:
            advice = f"You have no tool {call.name}. Import tools.* in execute_code, or use call_tool."
            return Observation(text=advice, failure="no such action")
        if kind.does_work and self.context.state.needs_plan:
            return Observation(text="Plan mode: call propose_plan first.", failure="no plan")
        try:
            action = kind.model_validate({k: v for k, v in call.arguments.items() if v is not None})
        except ValidationError as error:
            wrong = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return Observation(text=f"Wrong arguments for {call.name}: {wrong}", failure="wrong arguments")
        await self.context.report(action.label)
        return await action.take(self.context)

    def _watch(self, call: Call, seen: Observation) -> None:
        """Break out of a rut: first by giving up on code, then by giving up."""
        state = self.context.state
        if not seen.failure:
            answer = f"I stopped because I made the same call {LIKE_CALLS} times, with the same result."
            self._count_repeat(repr((call.name, call.arguments, seen.text, seen.image)), answer)
            return
        self._said_beside = ""
        self._failures[seen.failure] += 1
        if self._failures[seen.failure] < LIKE_FAILURES:
            return
        if state.direct or state.needs_plan or call.name != "execute_code":
            answer = f"I stopped because the same thing kept failing:\n```\n{keep_ends(seen.text, 800)}\n```"
            raise Halt(endings.breaker("same failure", answer))
        state.direct = True
        self._failures.clear()
        self.messages[-1] = result(call, seen.text + DIRECT, is_error=True)
        self.context.steps.note(
            "fallback", agent=self.context.caller.agent, mode="direct", after=seen.failure
        )

    def _count_repeat(self, key: str, answer: str) -> None:
        self._seen[key] += 1
        if self._seen[key] >= LIKE_CALLS:
            raise Halt(endings.breaker("same call", answer))

    async def _compact(self) -> None:
        steps, request = self.context.steps, self.context.request

        async def summarise() -> tuple[int, str] | None:
            index = history.cut(self.messages, self.model.settings.history_tokens)
            if index and self._can_summarise:
                await self.context.report("Summarising the thread so far")
                return index, await history.summarise(self.model, self.context.caller, self.messages[:index])
            return None

        if made := await steps.run("compact", tuple[int, str] | None, summarise, self.context.guard):
            # With no summary the history stays whole, and the next run tries again.
            self._can_summarise = bool(made[1])
            if self._can_summarise:
                self.messages[:] = history.compacted(self.messages, *made, request.text)

    def _limit_reached(self) -> str | None:
        if self.context.state.turns >= self.context.limits.steps:
            return f"{self.context.limits.steps} steps"
        if self.context.steps.seconds >= self.context.limits.seconds:
            return f"{self.context.limits.seconds:g} seconds"
        return None

    async def _wrap_up(self, limit: str) -> Ending:
        self.messages.append(user(WRAP_UP))
        if self.context.inbox:  # No work follows, so what the requester has added needs a run of its own.
            self.context.inbox.is_open = False
        so_far = await self._think()
        note = f"_I stopped at the limit of {limit} for one run. Ask me to go on if you want the rest._"
        ending = endings.failed(f"limit: {limit.split()[1]}", f"{so_far.message.text}\n\n{note}".strip())
        return ending.model_copy(update={"check": so_far.check})
