import pytest

from proving_ground_edges.cli import format_estimate, print_table, say
from proving_ground_schema import Estimate

RATE = Estimate(mean=0.42, low=0.314, high=0.526, n=50)


def test_an_estimate_shows_its_interval_or_why_it_has_none():
    assert format_estimate(RATE) == "0.42 [0.31, 0.53]"
    assert format_estimate(RATE, digits=0, percent=True) == "42% [31, 53]"
    assert format_estimate(Estimate(mean=-0.001, low=None, high=None, n=1)) == "0.00 [n=1]"


@pytest.mark.parametrize("width", [20, 60, 80, 200])
def test_no_figure_is_cut_short_at_any_width(capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    wide = Estimate(mean=-1234.5, low=-1300.25, high=-1168.75, n=9)
    print_table(
        ["agent", "mean return", "score", "regret", "runs"],
        [["a careful agent", wide, RATE, RATE, 12000], ["idle", None, 0.5, RATE, 3]],
    )
    printed = capsys.readouterr().out
    for figure in ["careful", "-1234.50", "[-1300.25, -1168.75]", "12,000", "0.50"]:
        assert figure in printed
    assert printed.count("[0.31, 0.53]") == 3
    assert max(map(len, printed.splitlines())) <= max(width, 70)


def test_users_text_is_neither_markup_nor_a_terminal_command(capsys):
    text = "[bold]x[/nope] :smile: \x1b[2J \ud800"
    say(text)
    print_table([text], [[text]], title=text, caption=text)
    printed = capsys.readouterr().out
    assert printed.count(r"[bold]x[/nope] :smile: \x1b[2J \ud800") == 5
    assert "\x1b" not in printed
