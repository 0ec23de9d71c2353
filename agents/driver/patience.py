"""A watch's fire does not wait out a model's outage, since the alerts behind it would wait too.

It fails soon instead, so that the channel is told why, and its tick tries it again.
"""

import copy

from agents.model.chat import Model

WATCH_OUTAGE_SECONDS = 10


def for_a_watch(model: Model) -> Model:
    """The same provider, breaker and slots, with less time for an outage: none, once that is known."""
    seconds = 0 if model.breaker.is_open else min(WATCH_OUTAGE_SECONDS, model.settings.outage_seconds)
    hurried = copy.copy(model)
    hurried.settings = model.settings.model_copy(update={"outage_seconds": seconds})
    return hurried
