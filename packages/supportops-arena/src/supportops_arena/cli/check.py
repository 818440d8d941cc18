"""`supportops check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from proving_ground_edges.cli import GateFailed, JsonFlag, print_json, print_table, say

if TYPE_CHECKING:
    from supportops_arena.evaluation.pack_check import PackReport


def command(
    pack: Annotated[str, typer.Argument(help="A pack file, or easy, medium or hard.")],
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on any warning.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Validate and solve a scenario pack, and report its weak spots."""
    from supportops_arena.evaluation.pack_check import check

    report = check(pack)
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    if strict and report.warnings:
        raise GateFailed(f"{pack} has warnings")


def _print_report(report: "PackReport") -> None:
    print_table(
        ["split", "optimum", "blind floor"],
        [[each.split, each.optimum, each.blind] for each in report.splits],
        title=f"{report.name}: {report.title}",
        caption="Exact expected returns of the best play, with and without the findings.",
    )
    print_table(
        ["symptom", "causes", "fixes", "most alike", "told apart"],
        [
            [
                each.symptom,
                each.causes,
                each.fixes,
                each.most_alike and ", ".join(each.most_alike.causes),
                each.most_alike and f"{each.most_alike.accuracy:.0%}",
            ]
            for each in report.symptoms
        ],
    )
    for warning in report.warnings:
        say(f"warning: {report.file}:{warning.line}: {warning.key}: {warning.message}")
    if not report.warnings:
        say("No warnings: the causes can be told apart, and no wording gives one away.")
