"""Which case a call's arguments fall under. None is "cannot tell", which gets the strictest."""

import pytest
from pydantic import ValidationError

from agents.toolbox.matching import checked, matches
from agents.toolbox.rules import Rule
from agents.toolbox.settings import ToolRule
from agents.types import Parameter

ANSWERS = [
    *(("prod", value, True) for value in ("prod", "PROD", ["prod", "Prod"])),
    *(("prod", value, False) for value in ("staging", "production", "pre-prod", 5, True, ["dev"])),
    *(
        ("prod", value, None)
        for value in (" prod", "prod\n", "pr\u200bod", "\uff50rod", "pro\u0301d", "%70rod")
    ),
    *(("prod", value, None) for value in ("dev,prod", '["prod"]', "pr*", "*", "", None, [], ["dev", "prod"])),
    *(
        ("prod", value, None)
        for value in ({"name": "prod"}, "<<write 3.env>>", "eu-<<write 3>>", "x" * 10_001)
    ),
    ("caf\u00e9", "cafe\u0301", True),
    ("staging", "\u017ftaging", None),
    (["eu", "us"], "US", True),
    (["eu", "us"], ["eu", "us"], True),
    (["eu", "us"], ["eu", "asia"], None),
    *((50, value, True) for value in (50, 50.0, "50", "50.00")),
    *((50, value, False) for value in (51, "51")),
    *((50, value, None) for value in (" 50", "050", "5e1", "0x32", "\uff15\uff10", float("nan"))),
    ("50", 50, True),
    ("1.50", 1.5, None),
    (1, True, None),
    (True, True, True),
    (True, False, False),
    *((True, value, None) for value in (1, 0, "true", "false", "no")),
    ("no", False, None),
    *(({"maximum": 50}, value, True) for value in (50, "49.99", [1, 2])),
    *(({"maximum": 50}, value, False) for value in (50.01, "500", 10**400)),
    *(({"maximum": 50}, value, None) for value in ("lots", "1,000", True, [1, 500], {"value": 500}, None)),
    ({"maximum": "49.90"}, 49.9, True),
    ({"minimum": 0, "maximum": 50}, -5, False),
    ({"multipleOf": 0.01}, 0.07, True),
    ({"enum": ["eu", "us"]}, "EU", True),
    ({"not": {"const": "prod"}}, "dev", True),
    ({"not": {"const": "prod"}}, "Prod", False),
    ({"not": {"const": "prod"}}, "prod ", None),
    ({"not": {"enum": ["prod"]}}, ["dev", "prod"], None),
    ({"anyOf": [{"maximum": 5}, {"minimum": 100}]}, 50, False),
    ({"pattern": "^prod-"}, "PROD-eu", True),
    ({"pattern": "^prod-"}, " prod-eu", None),
    ({"pattern": "^test-\\w+$"}, "test-a\n", None),
    ({"pattern": "^prod-"}, 5, None),
    ({"maxItems": 2}, [1, 2, 3], False),
    ({"maxItems": 2}, "[1, 2, 3]", None),
    ({"contains": {"const": "prod"}}, ["dev", "PROD"], True),
    ({"items": {"pattern": "@acme\\.com$"}}, ["a@acme.com", "b@else.com"], False),
    ({"type": "integer", "maximum": 50}, "5", None),
]


def test_a_value_matches_does_not_or_cannot_be_told():
    wrong = [
        (wanted, value, answer)
        for wanted, value, answer in ANSWERS
        if matches("it", checked(wanted), {"it": value}) is not answer
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("path", "arguments", "answer"),
    [
        ("body.env", {"body": {"env": "staging"}}, True),
        ("body.env", {"body": [{"env": "staging"}, {"env": "staging"}]}, True),
        ("body.1.env", {"body": [{"env": "prod"}, {"env": "staging"}]}, True),
        ("a.env", {"a.env": "staging"}, True),
        ("body.env", {"body": [{"env": "staging"}, {}]}, None),
        ("body.env", {"body": '{"env": "staging"}'}, None),
        ("body.env", {"body": "<<write 1>>"}, None),
        ("env", {}, None),
        ("env", {"Env": "staging"}, None),
        ("env", {"env": "staging", "ENV": "prod"}, None),
        ("env", {"env": "staging", "<<write 1.key>>": "prod"}, None),
        ("params.env", {"path": "/restart?env=prod", "params": {"env": "staging"}}, None),
    ],
)
def test_a_path_leads_to_one_plain_value_or_cannot_be_told(path, arguments, answer):
    assert matches(path, "staging", arguments) is answer


def merged(rules):
    return Rule.merged({glob: ToolRule.model_validate(rule) for glob, rule in rules.items()})


def outcomes(rule, **arguments):
    return [(terms.effect, terms.approvals) for terms in rule.for_call(arguments).terms]


def case(env, **keys):
    return {"arguments": {"env": env}, **keys}


def test_the_first_match_applies_and_every_case_that_may_match_counts_with_it():
    cases = [
        case("staging", effect="allow"),
        case(["staging", "prod"], approvals=2),
        case("vault", effect="deny"),
    ]
    rule = merged({"a.*": {"when": cases}})
    assert outcomes(rule, env="staging") == [("allow", 1)]
    assert outcomes(rule, env="prod") == [("write", 2)]
    assert outcomes(rule, env="dev") == [("write", 1)]
    assert outcomes(rule, env="prod ") == [("write", 2), ("write", 1)]
    assert rule.for_call({}).denial and rule.for_call({}).undecided == ["env"]


def test_a_case_that_says_who_approves_asks_although_its_rule_allows():
    rule = merged({"a.*": {"effect": "allow", "when": [case("prod", approvals=2)]}})
    assert outcomes(rule, env="prod") == [("write", 2)] and outcomes(rule, env="dev") == [("allow", 1)]


def test_a_wider_rule_drops_no_case_and_lifts_no_denial_or_count():
    wide = {"a.*": {"when": [case("staging", effect="allow")]}}
    assert outcomes(merged({"a.go": {"when": [case("prod", approvals=2)]}} | wide), env="prod") == [
        ("write", 2)
    ]
    assert merged({"a.go": {"effect": "deny"}} | wide).is_denied
    assert merged(wide | {"a.go": {"effect": "deny"}}).is_denied
    assert outcomes(merged({"a.go": {"approvals": 2}, "a.*": {"effect": "allow"}})) == [("write", 2)]
    assert outcomes(merged({"a.*": {"effect": "allow"}, "a.go": {"approvals": 2}})) == [("write", 2)]
    assert merged({"a.*": {"approvals": 2}, "a.go": {"effect": "allow"}}).for_call({}).is_allowed


def test_a_case_makes_an_exception_to_its_own_rules_denial():
    rule = merged({"a.*": {"effect": "deny", "when": [case("staging", effect="write")]}})
    assert not rule.is_denied and outcomes(rule, env="staging") == [("write", 1)]
    assert rule.for_call({"env": "prod"}).denial


def test_a_case_may_use_a_parameters_python_name():
    rule = merged({"a.*": {"when": [{"arguments": {"from_": "bot"}, "effect": "allow"}]}})
    rule = rule.spelled_for([Parameter(name="from_", key="from", annotation="str", required=True)])
    assert rule.for_call({"from": "bot"}).is_allowed
    assert not rule.for_call({"from": "ceo", "from_": "bot"}).is_allowed


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ({"when": [{"arguments": {"body": {"amount": 5}}}]}, "body.amount"),
        ({"when": [{"arguments": {"n": {"maximum": "lots"}}}]}, "not a valid JSON Schema"),
        ({"when": [{"arguments": {"n": {"pattern": "("}}}]}, "not a valid JSON Schema"),
        ({"when": [{"arguments": {"n": {"not": "prod"}}}]}, "take schemas"),
        ({"when": [{"arguments": {"n": {"const": {"a": 1}}}}]}, "plain values"),
        ({"when": [{"arguments": {"n": None}}]}, "give a value"),
        ({"when": [{"arguments": {"body.": 1}}]}, "such as body.amount"),
        ({"when": [{"arguments": {}}]}, "at least 1"),
        ({"when": [case("a", effect="allow", approvals=2)]}, "asks nobody"),
        ({"approvers": ["U1", "U1"], "approvals": 2}, "Name more people"),
        ({"approvals": 11}, "less than or equal to 10"),
    ],
)
def test_a_rule_that_cannot_mean_what_it_says_is_refused_with_the_fix(rule, fix):
    with pytest.raises(ValidationError, match=fix):
        ToolRule.model_validate(rule)
