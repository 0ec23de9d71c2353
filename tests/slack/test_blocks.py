"""Whatever slack_sdk can put in a message reaches the reader."""

import inspect

import pytest
from slack_sdk.models import JsonObject, attachments, blocks

from bot.slack.reading.blocks import markup

NOT_CONTENT = {
    *("self", "others", "kwargs", "type", "subtype", "block_id", "action_id", "callback_id", "app_id", "ts"),
    *(
        "author_id",
        "team_id",
        "style",
        "color",
        "indent",
        "offset",
        "border",
        "width",
        "horizontal_alignment",
    ),
    *("icon", "slack_icon", "icon_url", "icon_name", "provider_icon_url", "author_icon", "footer_icon"),
    *("thumb_url", "thumbnail_url", "column_settings", "page_size", "row_header_column_index", "markdown_in"),
    *("confirm", "dispatch_action_config", "accessibility_label", "fallback", "id", "short"),
}
SAID_ANOTHER_WAY = {
    "Emoji": {"skin_tone", "unicode"},
    "CanvasUserMention": {"thread_id"},
    "RawNumberObject": {"value"},
    "RichTextPreformattedElement": {"language"},
}


def descendants(cls):
    return [each for child in cls.__subclasses__() for each in (child, *descendants(child))]


CLASSES = [
    cls
    for cls in dict.fromkeys(descendants(JsonObject))
    if cls.__module__.startswith((blocks.__name__, attachments.__name__))
]


def test_the_sdks_classes_are_found():
    assert len(CLASSES) > 100 and {blocks.TableBlock, attachments.Attachment} < set(CLASSES)


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__qualname__)
def test_every_field_that_is_content_is_read(cls):
    fields = set(inspect.signature(cls.__init__).parameters) - NOT_CONTENT
    fields -= SAID_ANOTHER_WAY.get(cls.__name__, set())
    node = {name: f"«{name}»" for name in fields}
    if isinstance(kind := getattr(cls, "type", None), str):
        node["type"] = kind
    inside = {"type": "rich_text_section", "elements": [node]}
    for text in (markup(node), markup([{"type": "container", "child_blocks": [inside]}])):
        assert [name for name in fields if f"«{name}»" not in text] == []
    assert markup(node) or node.get("type") in (None, "divider")


def test_blocks_read_as_a_person_would_say_them():
    def words(text):
        return {"type": "plain_text", "text": text, "emoji": True}

    chart = {"type": "pie", "segments": [{"label": "EU", "value": 0}, {"label": "US", "value": 7}]}
    cells = [{"type": "raw_text", "text": "Lyon"}, {"type": "raw_number", "value": 1200, "text": "1,200"}]
    message = [
        {
            "type": "section",
            "block_id": "b1",
            "accessory": {"type": "button", "text": words("Open"), "url": "https://example.com/1"},
            "text": words("Deploy failed"),
        },
        {"type": "divider"},
        {"type": "data_table", "caption": "Sales", "rows": [cells]},
        {"type": "data_visualization", "title": "Share", "chart": chart},
        {
            "type": "overflow",
            "options": [{"text": words(name), "value": name[0]} for name in ("Low", "High")],
        },
        {"type": "hologram", "scene": {"says": "Hello"}},
        {"type": "sparkle"},
    ]
    assert markup(message).splitlines() == [
        "Deploy failed",
        "[button] Open; url: https://example.com/1",
        "[data_table] Sales",
        "Lyon | 1,200",
        "[data_visualization] Share; chart: [pie] segments: EU: 0, US: 7",
        "[overflow] options: Low: L, High: H",
        "[hologram] scene: says: Hello",
        "[sparkle]",
    ]
