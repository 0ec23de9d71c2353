"""The code that the scripted model sends. None is made from what a visitor typed: it may run with no jail."""

from bot.playground import stops

TOTALS = """
from pathlib import Path

import matplotlib.pyplot as plt
from tools.sample import get_targets

newest = max(Path("inputs").iterdir(), key=lambda file: file.stat().st_mtime)
sales = read_table(str(newest))
if "City" in sales and "Total" in sales.select_dtypes("number"):
    totals = sales.groupby("City")["Total"].sum().to_frame()
    totals["Target"] = [row["target"] for row in get_targets(cities=list(totals.index))]
    totals.plot.bar(rot=0, title="Sales against generated targets", ylabel="Dollars", xlabel="")
    plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
    plt.savefig("outputs/sales_by_city.png")

    print(f"**{totals.Total.idxmax()}** sold the most.\\n")
    print("| City | Total | Of target |\\n|---|--:|--:|")
    for city, row in totals.iterrows():
        print(f"| {city} | {row.Total:,.2f} | {row.Total / row.Target:.0%} |")
else:
    print(f"My script needs a City column and numbers under Total, which {newest.name} lacks.")
    print("Other columns take a model. Without one, ask for `data-analysis` to get a report on it.")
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
import contextlib
from dayshift_guest.reports import load

growth = closes / closes.iloc[0] * 100
chart = growth.plot(title="What $100 became (generated data)", ylabel="Dollars")
table = pd.DataFrame({
    "Close": closes.iloc[-1],
    "Return": closes.iloc[-1] / closes.iloc[0] - 1,
    "Worst fall": (closes / closes.cummax() - 1).min(),
}).rename_axis("Stock").reset_index()
verdict = f"{growth.iloc[-1].idxmax()} did better over the past year"
with contextlib.redirect_stdout(None):
    load("documents").save(
        "moss_and_quil.pdf",
        [f"# {verdict}", chart.figure, table],
        title="MOSS and QUIL",
        subtitle="Generated data",
        formats={"Close": "{:.2f}", "Return": "{:+.1%}", "Worst fall": "{:.1%}"},
    )

print(f"**{verdict}.** The PDF has the chart.\\n")
print("| Stock | Close | Return | Worst fall |\\n|---|--:|--:|--:|")
for ticker, close, gain, fall in table.values:
    print(f"| {ticker} | {close:.2f} | {gain:+.1%} | {fall:.1%} |")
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
BEST_SELLERS = """
from tools.sample_db import query

rows = query(
    "SELECT product, count(*) AS orders, sum(total) AS revenue FROM orders"
    " WHERE placed > date('now', '-30 days') GROUP BY product ORDER BY revenue DESC"
)
print(f"**{rows[0]['product']}** brought in the most (generated data).\\n")
print("| Product | Orders | Revenue |\\n|---|--:|--:|")
for row in rows:
    print(f"| {row['product']} | {row['orders']} | ${row['revenue']:,.2f} |")
"""
REMEMBER = f"""
from tools.memory import remember

remember({stops.DEFINITION!r}, scope="workspace")
"""
ACTIVE = """
from tools.sample_db import query

[row] = query(
    "SELECT count(DISTINCT customer) AS active FROM orders JOIN customers ON customers.id = customer"
    " WHERE placed > date('now', '-30 days') AND NOT is_test"
)
print(f"**{row['active']} customers are active** (generated data).")
print("As I was taught, I counted those with a recent order, and left out test accounts.")
"""
COUNT_ORDERS = """
from tools.sample_db import query

[row] = query("SELECT count(*) AS orders FROM orders")
print(f"There are **{row['orders']:,} orders** (generated data).")
"""
