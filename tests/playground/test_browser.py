import asyncio
import os
import re
import shlex
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from bot.playground.seed import sales_csv
from tests.processes import dayshift

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
SCRIPTED_FILE = b"<title>still</title><script>document.title = 'ran'</script>"


@pytest.fixture
async def page():
    if not BROWSER and os.environ.get("CI") != "true":
        pytest.skip("no Chromium on PATH")
    assert BROWSER, "CI must install Chromium"
    expect.set_options(timeout=60_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=BROWSER)
        yield await browser.new_page()
        await browser.close()


@pytest.mark.timeout(300)
async def test_a_visitor_clicks_through_the_tour(demo, page, tmp_path):
    running, errors, requested = await demo(), [], []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requested.append(request.url))
    log, modal = page.get_by_role("log"), page.get_by_role("dialog")

    async def press(label, within=page):
        await within.get_by_role("button", name=label, exact=True).click(timeout=60_000)

    async def see(text, within=log):
        await expect(within).to_contain_text(text)

    await page.goto(running.url)
    await see("not Slack")
    await press("Start the tour")
    await see("Total by city")
    await page.get_by_label("Message").fill("@Dayshift and by product?")
    await page.get_by_role("button", name="Send").dblclick()
    await expect(log.get_by_role("row", name="Yangon")).to_contain_text("100,361.40")
    await see("Scripted model")
    await expect(log.get_by_text("and by product?")).to_have_count(1)
    await expect(log).not_to_contain_text("added_while_you_work")
    await expect(page.get_by_role("alert")).to_be_hidden()
    await expect(log.get_by_alt_text("sales_by_city.png")).not_to_have_js_property("naturalWidth", 0)
    await log.get_by_role("button", name="Details").first.click()
    await see('sales.groupby("City")', modal)
    hint = shlex.split(await modal.get_by_text(re.compile("^dayshift .*runs show")).inner_text())
    showing = asyncio.create_task(dayshift(tmp_path, *hint[1:]))
    await press("Close")

    await page.get_by_role("button", name="Next stop").dblclick(delay=150)
    await see("Version 1.6 is the likely cause")
    await press("Write the postmortem")
    await see("not over yet", page.get_by_role("alert"))
    await press("Approve")
    await see("Waiting for 1 more of @oncall")
    await page.get_by_label("You are").select_option("Ben")
    await press("Approve")
    await see("Waiting for the errors to stop")
    await see("The errors have stopped")
    await see("✅ Resolved after")
    await page.get_by_label("You are").select_option("Ana")
    await press("Write the postmortem")
    await see(".docx")
    await log.evaluate("log => log.scrollTo(0, 0)")
    await press("Handle these without the model")
    await expect(log.get_by_text("Change the watch")).to_be_in_viewport()
    await press("Approve")
    await see("From now on a script")

    await press("Next stop")
    await modal.get_by_label("service").select_option("worker")
    await press("Run", modal)
    await press("Approve")
    await see("Waiting to check again")
    await press("Check now")
    await see("Restarted worker")

    await page.get_by_role("button", name="Next stop").dblclick(delay=150)
    await expect(log.get_by_role("row", name="Honey")).to_contain_text("$")
    await press("Catch a figure")
    await see("Not traced to any result: $412.37")

    await press("Next stop")
    await see("Add a note for the whole workspace")
    await press("Approve")
    await see("Learned.")
    await press("Ask in a new thread")
    await see("customers are active")

    await press("Next stop")
    await see("QUIL news")
    pdf = await log.get_by_role("link", name="moss_and_quil.pdf").evaluate("link => link.href")
    assert (await (await page.request.get(pdf)).body()).startswith(b"%PDF")
    assert "Adding up sales by city" in (await showing).out

    await press("Approve writes")
    await see("Approve 6 writes?")
    await page.get_by_role("link", name="App Home").click()
    await page.get_by_role("link", name="Open the thread").click()
    await press("Request changes")
    await press("Submit")
    await see("Say what should change", modal)
    await modal.get_by_label("5. sample.create_issue").check()
    await press("Submit")
    await see("Approved by Ana, without rows 5-6.")
    await see("#14")
    await expect(log).not_to_contain_text("#15")

    await press("Reach a budget")
    await press("Add budget")
    await see("was the most volatile")

    await page.set_viewport_size({"width": 390, "height": 700})
    await press("Next stop")
    await see("Refunds are blocked")
    await expect(log.get_by_role("img")).not_to_have_js_property("naturalWidth", 0)
    await expect(log.get_by_text("Weekly report (generated data)")).to_be_in_viewport()
    await expect(log.get_by_role("img")).not_to_be_in_viewport()

    await press("Next stop")
    await see("issues are open")
    await press("Repeat this")
    await modal.get_by_label("When").select_option("When someone asks")
    await see("a runbook, which people start by name", modal)
    await expect(modal.get_by_label("Where")).to_have_count(0)
    await modal.get_by_label("When").select_option("On the first of each month")
    await modal.get_by_label("Where").select_option("#shop")
    await press("Rehearse")
    await press("Approve")
    await see("Pinned.")

    await press("Fire the routine")
    await expect(page.get_by_role("heading", name="#shop")).to_be_visible()
    await expect(log.get_by_role("button", name="Run now")).to_be_in_viewport()
    await press("Run now")
    await see("$0.00 (the first run cost")
    assert await page.evaluate("document.documentElement.scrollWidth") == 390
    page.once("dialog", lambda asking: asking.accept())
    async with page.expect_event("dialog") as asking:
        await press("Delete")
    assert "cannot be undone" in (await asking.value).message
    await see("Deleted open-issues.")

    await press("Menu")
    await page.get_by_label("You are").select_option("Ben")
    await expect(page.get_by_role("link", name="DM with Dayshift")).to_have_attribute("href", "#D0BEN")
    await page.get_by_role("link", name="DM with Dayshift").click()
    await page.reload()
    await expect(page.get_by_role("heading", name="DM with Dayshift")).to_be_visible()
    await expect(page.get_by_label("You are")).to_have_value("U0BEN")
    await page.get_by_label("Message").fill("Run data-analysis on this")
    table = {"name": "mine.csv", "mimeType": "text/csv", "buffer": sales_csv()}
    await page.get_by_label("Attach files").set_input_files(table)
    await press("Send")
    await see("Rows: 1,000")
    await press("Menu")
    await page.get_by_role("link", name="#general").click()
    await expect(page.get_by_role("heading", name="#general")).to_be_visible()
    await expect(log.get_by_text("Which products brought in the most")).to_have_count(1)

    await page.get_by_label("Message").fill("@Dayshift <b>Why</b> is the sky blue?")
    file = {"name": "a b#.html", "mimeType": "text/html", "buffer": SCRIPTED_FILE}
    await page.get_by_label("Attach files").set_input_files(file)
    await press("Send")
    await see("ANTHROPIC_API_KEY")
    await see("<b>Why</b>")
    async with page.expect_popup() as opening:
        await log.get_by_role("link", name="a b#.html").click()
    opened = await opening.value
    await opened.wait_for_load_state()
    assert await opened.title() == "still" and running.url not in opened.url

    assert errors == [] and all(url.startswith(running.url.rsplit("/", 2)[0]) for url in requested)
    assert await running.interrupt() == 0
    await see("The demo has ended", page.get_by_role("alert"))
