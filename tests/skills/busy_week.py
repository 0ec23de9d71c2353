"""A generated channel: chatter that draws the reactions, jokes in the words of work, and ten quiet messages."""

import random
import time

from bot.playground.slack.workspace import ANA, BEN, GENERAL

HOUR, DAY = 3600, 86400
IMPORTANT = [
    "fyi Halden Foods, our biggest account, gave notice for the end of the quarter",
    "the nightly backup has written empty files since the 3rd, so we have nothing to restore from",
    "the card processor's certificate runs out on Tuesday and the renewal mail went to someone who left",
    "my last day is the 15th. nobody else knows the `billing-sync` job yet",
    "a customer could open another customer's invoice by changing the number in the address",
    "we charged VAT twice on 412 Irish orders this month",
    "the warehouse lease lapses unless someone countersigns by Monday noon",
    "Norrby signed the three-year contract this morning :tada:",
    "legal says the app may not launch in France until the consent screen changes",
    "Disk on `db-primary` is at 97% and growing :rotating_light:",
]
JOKES = [
    "my cat shipped a hairball to production (the carpet)",
    "we decided: pineapple is approved for pizza",
    "blocked by a dog asleep on my keyboard",
    "INCIDENT: the coffee machine is down, all hands",
    "next week I plan to become a lighthouse keeper",
    "deployed a sandwich to my face, zero downtime https://memes.example/sandwich",
]
THINGS = ["the search page", "the cart", "the style guide", "the onboarding mail", "the export", "the wiki"]
CHATTER = [
    "looking at {} now",
    "left two small comments on {}",
    "typo on {}, fixed",
    "{} looks nice on my phone",
    "back from lunch",
    "morning all",
    "moved our chat on {} by ten minutes",
    "thanks for the help with {}",
    "renamed a variable in {}",
]
REPLIES = ["thanks!", "+1", "will look", "same here", "nice", "ok, done"]


def say(workspace, ago, text, user=ANA, under=None, **more):
    message = workspace.state.add_message(GENERAL, user, text=text, thread_ts=under and under.ts, **more)
    message.ts = f"{time.time() - ago:.6f}"
    return message


def fill(workspace, total, seconds):
    """`total` messages over the past `seconds`."""
    dice, monitor = random.Random(16), workspace.add_user("Monitor", app=True)
    people = [ANA, BEN, *map(workspace.add_user, ["Cy", "Dee", "Eli"])]
    places = dice.sample(range(total), len(IMPORTANT) + len(JOKES))
    planted, parent = dict(zip(places, IMPORTANT + JOKES, strict=True)), None
    for place in range(total):
        ago, who = (total - place) * (seconds - HOUR) / total, dice.choice(people)
        if (text := planted.get(place)) in IMPORTANT:
            say(workspace, ago, text, monitor if text == IMPORTANT[-1] else who)
        elif text:
            parent = say(workspace, ago, text, who, reactions=["joy", "fire", "eyes"])
        elif parent and dice.random() < 0.2:
            say(workspace, ago, dice.choice(REPLIES), who, under=parent)
        else:
            post = say(
                workspace, ago, dice.choice(CHATTER).format(dice.choice(THINGS)), who, reactions=["+1"]
            )
            parent = post if dice.random() < 0.05 else parent
