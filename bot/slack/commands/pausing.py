"""`/dayshift pause` and `resume`."""

import structlog

from agents.budget.breakers import Switches
from bot.slack.responder import Command, Reply

log = structlog.get_logger()


async def pause(switches: Switches, command: Command) -> Reply:
    await switches.pause(command.person.id)
    log.warning("Dayshift is paused", user=command.person.id)
    return "Paused. Runs stop at their next step, and nothing starts until `/dayshift resume`."


async def resume(switches: Switches, command: Command) -> Reply:
    if await switches.paused_by() is None:
        return "Dayshift is not paused."
    await switches.resume()
    log.warning("Dayshift is resumed", user=command.person.id)
    return "Resumed. Open cards can be approved again. Runs that the pause stopped must be asked for again."
