"""Cell outputs with answers. The cases are model-labelled."""

import random

import pytest

from agents.actions.skill_calls import MAX_PROSE
from agents.figures import Source, Text, essence, figures, judge, new_in


def check(printed, answer, code=""):
    return judge(answer, [Source("cell 1", Text(printed), Text(code))])


RIGHT = [
    ("22417", "Revenue was $22,417."),
    ("22417.0", "Revenue was **$22,417**"),
    ("22417.38", "about $22,400"),
    ("22417.5", "$22,418, or $22,417 if you round down the half"),
    ("106200.3705", "106,200.37"),
    ("106200.3705", "$106.2k"),
    ("106200.3705", "106K"),
    ("106200.3705", "106 thousand"),
    ("1234567.89", "$1.23M"),
    ("1234567.89", "1.235 million"),
    ("1234567.89", "€1,23 Mio."),
    ("4567000000", "$4.57bn"),
    ("1.062004e+05", "106,200"),
    ("0.000123456", "p = 1.23e-4"),
    ("1.234e-05", "0.0000123"),
    ("revenue_k  106.2", "$106.2k"),
    ("1.25 million users", "1,250,000 users"),
    ("0.2614", "26.1%"),
    ("0.2614", "26.1 percent"),
    ("26.14", "26.1 %"),
    ("26.14%", "a share of 0.261"),
    ("0.0125", "125 bps"),
    ("0.0312", "3.12 percentage points"),
    ("-0.1234", "fell 12.3%"),
    ("-1520.75", "a loss of $1,520.75"),
    ("1520.75", "(1,520.75)"),
    ("-1520.75", "−$1,521"),
    ("0.105 0.1234", "between 10.5 and 12.3%"),
    ("0.105 0.1234", "10.5–12.3%"),
    ("1210 1355", "1,210-1,355 a day"),
    ("1250000 1380000", "$1.25 to $1.38 million"),
    ("106200.37", "106.200,37 €"),
    ("106200.37", "106 200,37 €"),
    ("106200.37", "106\u202f200"),
    ("106020.37", "106 020,37"),
    ("106200.37", "CHF 106'200.37"),
    ("106200.37", "₹1,06,200.37"),
    ("106200.37", "106.200 Euro"),
    ("1234567", "1.234.567"),
    ("0.2614", "26,1 %"),
    ("1.234,56", "1,234.56"),
    ("Yangon,340,106200.37", "Yangon had 340 sales, worth 106,200.37"),
    ("a,123,456", "123 and 456"),
    ("[np.float64(22417.12), 311]", "22,417 from 311 orders"),
    ("{'total': Decimal('1999.50')}", "$1,999.50"),
    ("2345678", "2,35 Millionen Nutzer"),
    ("2345678901", "2,35 milliards d'euros, 2,35 Milliarden, 2,35 Md€"),
    ("1572864000", "1.57 GB"),
    ("45210.75 1234567", "_45,210.75_ of __$1.23M__"),
    ("123", "123 MİLLİON"),
    ("USD22417", "USD22,417"),
    ("10.74966", "010.74966"),
    ("2.345", "2.35x"),
    ("1.05 10.01", "1.05 and 10.01"),
    ("0.261 106200", "| Share (%) | Sales ($k) |\n|---|---|\n| 26.1 | 106.2 |"),
    ("123 456", "| a | b |\n|--|--|\n| 123 | 456 |"),
    ("$255¹, $1.23M² and 367[^1] after ~~305~~455 days", "$255, $1,230,000 and 367 after 455 days"),
    ("-48223", "It fell by 48,223"),
    ("48223 -0.123", "It rose by $48,223, with costs down 12.3%, or up to 12.3% lower"),
    ("-48223 48223", "North is up 48,223, and South down as much"),
    ("change=-48223", "-$48,223, or $-48,223, or **\u201348.2k**"),
    ("a,-48223,0.125", "| a | -48,223 | +12.5% |"),
    ("\u2212$1,520.75", "(-1,520.75)"),
    ("Refunds (1,520.75)", "-1,520.75"),
    ("Refunds 1.520,75-", "-1,520.75"),
    ("-1.234e-05", "-0.0000123"),
    ("1210-1355", "+1,355"),
    ("22417 1.25", "Sums:\n- 22,417\n- Yangon\u2014$22,417 +/-1.25"),
    ("Yangon 22417.0", "```\nCity    Total\nYangon  22,417\n```"),
]
NO_FIGURES = [
    "On 2026-03-14, 14/03/2026, 3/14/26 and 14.03.2026",
    "In March 2026, and from 2024–2025, FY2026, Q3 2025 and 2025/26",
    "At 09:30, 14:30:15.123 or 10.45 am",
    "See #4821, ENG-1234, issue 4821, invoice no. 10023 and PR 512",
    "Ask <@U012345> in <#C098765> or ana123@example.com",
    "Version 3.11, v2.14, 1.24.3 and Python 3.12",
    "101. the first\n102) the second",
    "Run `head(1234)` or\n```\nlimit = 98765\n```",
    "```sql\nSELECT *\nLIMIT 1250\n```\n```json\n[\n 98765\n]\n```",
    "```\nhead(1234)\nWHERE total > 1250\ncurl --max-time 125\n```",
    "```\nchmod 755 run.sh\n```",
    "Use `8443`, `3.11` or `0.125`",
    "As [123] and [124, 125] say",
    "It answered HTTP 404 from 192.168.100.201 on port 8443",
    "Call +1 415 555 0132 or 415-555-0132, zip 02139",
    "From 10.0.12.134, as section 4.12 says; call (415) 555-0134",
    "Commit 19815c1, sha a1b2c3456, the 121st day",
    "Up 41%, 7 of 12, $30,000, 1,500 rows, 100%, 0.05 and 2.5x",
]
WRONG = [
    ("22417", "", "$29,999, up 41%", ["$29,999"]),
    ("22417", "", "$22,418", ["$22,418"]),
    ("106200.37", "", "106.3k", ["106.3k"]),
    ("0.2614", "", "26.2%", ["26.2%"]),
    ("106200.37", "", "$106.2M", ["$106.2M"]),
    ("120 345", "", "465 in all, of which 345 are new", ["465"]),
    ("106200.37", "", "106.300,37 €", ["106.300,37"]),
    ("1234000000", "", "1,234ms, or 145bps", ["1,234", "145bps"]),
    ("1999", "", "$2,019", ["$2,019"]),
    ("Total: 29,999", "print('Total: 29,999')", "29,999", ["29,999"]),
    ("29,999", "print(f'{29_999.2:,.0f}')", "$29,999", ["$29,999"]),
    ("41.3%", "print(f'{0.4128:.1%}')", "41.3%", ["41.3%"]),
    ("", "", "| City | Total |\n|--|--|\n| Yangon | 1,234.50 |", ["1,234.50"]),
    ("-48223", "", "+$48,223", ["+$48,223"]),
    ("-48223", "", "Revenue rose by **$48,223**", ["$48,223"]),
    ("-0.1234 -48223", "", "Up 12.3%, an increase of about 48.2k", ["12.3%", "48.2k"]),
    ("-48223", "", "Change: **$+48,223**", ["$+48,223"]),
    ("[np.float64(48223.0)]", "", "\u2212$48,223", ["\u2212$48,223"]),
    ("a,-0.1234", "", "| a | +12.3% | -12.3% |", ["+12.3%"]),
    ("-48223", "print(0 - 48223)", "-48,223", ["-48,223"]),
    ("1", "", "```\nCity    Total ($)\n======  =====\nYangon  29,999\n```", ["29,999"]),
    ("1", "", "```text\n| Yangon | 29,999 |\n```\n```csv\nBago;41.3%\n```", ["29,999", "41.3%"]),
    ("1", "", "It is `$29,999`, or `41.3%`", ["$29,999", "41.3%"]),
]


@pytest.mark.parametrize(("printed", "answer"), RIGHT)
def test_a_right_figure_is_traced(printed, answer):
    for text in (printed, essence(printed)):
        found = check(text, answer, code="df.head(100).round(2) * 0.05 / 1000")
        assert found.traced and found.untraced == []


@pytest.mark.parametrize("answer", NO_FIGURES)
def test_dates_ids_and_round_numbers_are_not_judged(answer):
    assert figures(answer) == []


@pytest.mark.parametrize(("printed", "code", "answer", "named"), WRONG)
def test_a_figure_that_nothing_computed_is_named(printed, code, answer, named):
    assert check(printed, answer, code).untraced == named


@pytest.mark.slow
def test_altered_figures_are_caught_and_right_ones_never_named():
    chance, caught, tries = random.Random(16), 0, 500
    styles = ["${:,.2f}", "{:,.0f}", "{:.1f}"]
    for _ in range(tries):
        values = [10 ** chance.uniform(3.3, 7) for _ in range(chance.randint(3, 60))]
        printed = "\n".join(f"row{n}  {value:.4f}" for n, value in enumerate(values))
        style, value = chance.choice(styles), chance.choice(values)
        assert check(printed, f"It is {style.format(value)}.").untraced == []
        altered = value * (1 + chance.choice([-1, 1]) * chance.uniform(0.05, 0.3))
        caught += bool(check(printed, f"It is {style.format(altered)}.").untraced)
    assert caught >= 0.95 * tries


@pytest.mark.parametrize("piece", ["\n", "|", "-", "12,", "123.", "<@", "_", "%|b\n-|-\n123|4\n\n"])
def test_the_longest_narrative_is_read_whatever_it_repeats(piece):
    text = f"a|b\n{piece * (MAX_PROSE // len(piece))}\nIt is $29,999."
    assert "$29,999" in check("22417", text).untraced


def test_a_link_counts_only_whole_and_not_when_the_code_wrote_it():
    printed = "https://a.example/x/12 https://b.example/made-up https://en.example/A_(b)"
    answer = "[x](https://a.example/x/12), <https://a.example/x/1>, https://b.example/made-up. https://en.example/A_(b)"
    found = check(printed, answer, code="print('https://b.example/made-up')")
    assert found.unsupplied == ["https://a.example/x/1", "https://b.example/made-up"]


def test_a_small_models_own_figures_are_told_from_those_that_it_was_given():
    assert new_in("Sales of 22,417 will reach 29,999", "Sales: 22417.2") == "29,999"
