async def test_the_form_describes_each_report_and_starts_on_one_with_something_to_show(serve, workspace):
    await serve()

    async def choice():
        await workspace.command("/report")
        await workspace.modal()
        return workspace.state.modals.popitem()[1]["blocks"][0]["element"]

    select = await choice()
    assert select["initial_option"]["value"] == "weekly-report"
    assert all(option["description"]["text"] for option in select["options"])
    await workspace.say("Here", files={"sales.csv": b"a,b\n1,2\n"})
    assert (await choice())["initial_option"]["value"] == "data-analysis"
