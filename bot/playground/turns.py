"""The model's turns for when there is no model. Answers are what the code printed, so no figure is scripted.

No code here is made from what a visitor typed, since it may have to run with no jail.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from agents.runs.run import RUN_FILE
from agents.skills.skill import Skill
from bot.playground import stops
from bot.playground.model import Asked, Reply, code, say, use
from bot.playground.model_checks import walk

LABEL = "_Scripted model. The figures come from running its code._"
ADD_A_MODEL = "Put `ANTHROPIC_API_KEY` in `.env`, or set `model` in dayshift.yaml, and start the demo again."
NO_MODEL = f"No model is set up, so I can only play the tour's stops. {ADD_A_MODEL}"
NO_PINNING = f"With no model, I can pin only the answer of the stop “{stops.PIN.title}”. {ADD_A_MODEL}"
OPENING = re.compile(r"^<(request|task) [^\n]*>\n(.*?)\n</\1>(.*)", re.DOTALL | re.MULTILINE)

TOTALS = """
import matplotlib.pyplot as plt
from tools.sample import get_targets

totals = read_table("inputs/sales.csv").groupby("City")["Total"].sum().to_frame()
totals["Target"] = [row["target"] for row in get_targets(cities=list(totals.index))]
totals.plot.bar(rot=0, title="Sales against target (generated data)", ylabel="Dollars", xlabel="")
plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.savefig("outputs/sales_by_city.png")

print(f"**{totals.Total.idxmax()}** sold the most.\\n")
print("| City | Total | Of target |\\n|---|--:|--:|")
for city, row in totals.iterrows():
    print(f"| {city} | {row.Total:,.2f} | {row.Total / row.Target:.0%} |")
"""
CLOSES = """
import pandas as pd
from tools.sample import get_prices, list_tickers

tickers = {tickers}
prices = get_prices.map([{{"ticker": ticker, "days": {days}}} for ticker in tickers])
closes = pd.DataFrame({{
    ticker: {{pd.Timestamp(day["date"]): day["close"] for day in days}}
    for ticker, days in zip(tickers, prices)
}})
"""
EVERY_TICKER = '[company["ticker"] for company in list_tickers()]'
COMPARE = """
growth = closes / closes.iloc[0] * 100
chart = growth.plot(title="What $100 became (generated data)", ylabel="Dollars")
chart.figure.savefig("outputs/moss_and_quil.png")

print(f"**{growth.iloc[-1].idxmax()}** did better over the past year.\\n")
print("| Stock | Close | Return | Worst fall |\\n|---|--:|--:|--:|")
for ticker, close in closes.items():
    gain, fall = close.iloc[-1] / close.iloc[0] - 1, (close / close.cummax() - 1).min()
    print(f"| {ticker} | {close.iloc[-1]:.2f} | {gain:+.1%} | {fall:.1%} |")
"""
NEWS = """
from tools.sample import get_news

stories = get_news("{ticker}")
good, bad = (sum(story["sentiment"] == mood for story in stories) for mood in ("positive", "negative"))
print(f"- **{ticker}** news: {{good}} good and {{bad}} bad of {{len(stories)}} stories in 30 days.", end=" ")
print(f"Latest: {{stories[0]['headline']}}.")
"""
FILE_ISSUES = """
from tools.sample import add_label, create_issue

for ticker, change in (closes.iloc[-1] / closes.iloc[0] - 1).nsmallest(3).items():
    issue = create_issue(title=f"Review {ticker}: {change:+.1%} in 90 days")
    add_label(number=issue["number"], label="review")
"""
LIST_ISSUES = """
from tools.sample import list_issues

print("The tracker now has these reviews:\\n")
for issue in list_issues():
    if issue["title"].startswith("Review"):
        print(f"- **#{issue['number']}** {issue['title']}", *(f"`{label}`" for label in issue["labels"]))
"""
VOLATILITY = """
swings = (closes.pct_change().std() * 252**0.5).nlargest(5)
print(f"**{swings.idxmax()}** was the most volatile.\\n")
print("| Stock | Volatility a year |\\n|---|--:|")
for ticker, swing in swings.items():
    print(f"| {ticker} | {swing:.1%} |")
"""
COUNT_ISSUES = """
from collections import Counter
from tools.sample import list_issues

issues = list_issues(state="open")
print(f"**{len(issues)} issues are open.**")
labels = Counter(x for i in issues for x in i["labels"])
for label, count in labels.most_common():
    print(f"- {label}: {count}")
"""
RESEARCH = {f"Research the news on {ticker}": NEWS.format(ticker=ticker) for ticker in ("MOSS", "QUIL")}
PLAYS: dict[str, list[Reply]] = {
    stops.SALES.text: [code(TOTALS, "Adding up sales by city")],
    stops.STOCKS.text: [
        use("delegate", tasks=[{"prompt": task, "kind": "research"} for task in RESEARCH], wait=False),
        code(CLOSES.format(tickers='["MOSS", "QUIL"]', days=365) + COMPARE, "Comparing prices")
        + use("collect"),
    ],
    stops.WRITES.text: [
        code(CLOSES.format(tickers=EVERY_TICKER, days=90) + FILE_ISSUES, "Finding the worst stocks"),
        code(LIST_ISSUES, "Checking the tracker"),
    ],
    stops.BUDGET.text: [
        code(CLOSES.format(tickers=EVERY_TICKER, days=365) + VOLATILITY, "Measuring volatility")
    ],
    stops.PIN.text: [code(COUNT_ISSUES, "Counting issues")],
    **{task: [code(source, "Reading the news")] for task, source in RESEARCH.items()},
}


@dataclass(frozen=True)
class Turns:
    skills: Mapping[str, Skill]
    """Those whose own scripts may run, by name."""

    def __call__(self, asked: Asked) -> Reply:
        if not asked.tools:
            return say(NO_MODEL)
        kind, text, brief, taken = _opening(asked)
        if "The writes were rejected" in asked.last:
            return say("Rejected, so nothing was sent.\n\n_Scripted model._")
        if "changes were requested" in asked.last:
            return say(f"Nothing was sent. Making changes takes a model. {ADD_A_MODEL}")
        if "propose_routine" in asked.tools:
            return _pin(asked, brief, taken)
        if (play := self._play(text)) is None:
            return say(NO_MODEL)
        if "[Plan mode" in brief:
            play = [use("propose_plan", summary="A scripted plan.", steps=[text, "Post the result"]), *play]
        if taken < len(play):
            return play[taken]
        printed = re.sub(r"\n*</subagent>\n*<subagent.*|</?subagent.*", "", asked.last).strip()
        return say(printed if kind == "task" else f"{printed}\n\n{LABEL}")

    def _play(self, text: str) -> list[Reply] | None:
        named = re.match(r"Follow the skill ([\w-]+)\.", text)
        if named and (skill := self.skills.get(named[1])) and skill.script:
            script = RUN_FILE.format(path=f"skills/{skill.name}/{skill.script}")
            return [code(script, "Running the skill's script")]
        return PLAYS.get(text)


def _pin(asked: Asked, brief: str, taken: int) -> Reply:
    if f"The request was: {stops.PIN.text}\n" not in brief:
        return say(NO_PINNING)
    if not taken:
        return use("propose_routine", script=COUNT_ISSUES.lstrip(), name="open-issues")
    if ": sent, returned" in asked.last:
        return say(f"Pinned. The next stop, “{stops.FIRE.title}”, runs it now.\n\n_Scripted model._")
    return say(f"It was not pinned. {asked.last}")


def _opening(asked: Asked) -> tuple[str, str, str, int]:
    """The latest request or task: its kind, its words, what follows them, and the turns taken since."""
    taken = 0
    for message in reversed(asked.body["messages"]):
        taken += message["role"] == "assistant"
        for block in reversed(list(walk(message["content"]))):
            if message["role"] == "user" and (found := OPENING.search(block.get("text", ""))):
                return found[1], found[2].strip(), found[3], taken
    return "", "", "", taken
