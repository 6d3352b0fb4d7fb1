"""The commands that read and write market data. Each imports its work when it is called."""

import json
import math
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from marketsim.cli.options import AsJson
from marketsim.errors import InputError

if TYPE_CHECKING:
    from marketsim.analysis.comparison import CellFacts, FileFacts
    from marketsim.analysis.series_moments import Moment


def _price_option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="For a price file")


def _pair_option(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="For a LOBSTER pair")


DataFile = Annotated[Path, typer.Argument(help="A price file, or either file of a LOBSTER pair.")]
Column = Annotated[str | None, _price_option("The prices' column, by name or number.")]
DateColumn = Annotated[str | None, _price_option("The dates' column, by name or number.")]
DateFormat = Annotated[str | None, _price_option("Such as %d/%m/%Y.")]
Decimal = Annotated[str | None, _price_option("The decimal mark, '.' or ','.")]
Start = Annotated[str | None, _price_option("The first date to use, such as 1990 or 1990-01-31, or row.")]
End = Annotated[str | None, _price_option("The last date or row to use.")]
Interval = Annotated[float | None, _pair_option("Seconds between midpoints; 10 if left out.")]
Skip = Annotated[float | None, _pair_option("Seconds to leave out at the start.")]


def figure_text(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "undefined"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def compare(
    file: DataFile,
    study: Annotated[str | None, typer.Option(help="Set the file beside this study's cells, with a figure.")] = None,
    as_json: AsJson = False,
    column: Column = None,
    date_column: DateColumn = None,
    date_format: DateFormat = None,
    decimal: Decimal = None,
    start: Start = None,
    end: End = None,
    interval: Interval = None,
    skip: Skip = None,
) -> None:
    """Measure the stylised facts of real prices, with the code that measures a run."""
    from marketsim.analysis.comparison import cell_facts, file_facts, fitted_note, save_figure, scale_warning
    from marketsim.analysis.inference.contrasts import MOCK_FLAG
    from marketsim.analysis.series_moments import fitted_moments
    from marketsim.cli.output import console
    from marketsim.store.studies import Study
    from marketsim.store.workspace import Workspace

    saved = None if study is None else Study(Workspace.find(), study)
    facts = file_facts(
        file,
        column=column,
        date_column=date_column,
        date_format=date_format,
        decimal=decimal,
        start=start,
        end=end,
        interval=interval,
        skip=skip,
    )
    cells = cell_facts(facts, saved) if saved else []
    fitted = fitted_moments(facts, saved) if saved else []
    note = fitted_note(facts, saved) if saved and fitted else scale_warning(facts)
    figure = save_figure(facts, saved, cells, note) if saved else None
    if not as_json:
        _print_comparison(facts, cells, fitted)
        if figure:
            console.print(f"{note}\nFigure: {figure}")
        return
    report: dict[str, object] = {**facts.outcomes, "returns": facts.returns, "reading": facts.reading}
    if figure:
        means = {
            cell.name: {**cell.means, "seeds": len(cell.runs), "warning": MOCK_FLAG if cell.mock else None}
            for cell in cells
        }
        report |= {"cells": means, "warning": note, "figure": str(figure)}
    if fitted:
        report["intervals"] = {moment.name: [moment.low, moment.high] for moment in fitted}
    print(json.dumps(report, indent=1, allow_nan=False))


def _print_comparison(facts: "FileFacts", cells: "list[CellFacts]", fitted: "list[Moment]") -> None:
    from marketsim.analysis.inference.contrasts import MOCK_FLAG
    from marketsim.analysis.report.results import MOCK_MARK
    from marketsim.cli.output import console, count, print_table

    def mean(cell: "CellFacts", name: str) -> str:
        defined = cell.runs[name].count()
        return figure_text(cell.means[name]) + (f" (n={defined})" if 0 < defined < len(cell.runs) else "")

    console.print(f"{facts.path}: {facts.reading}; {count(facts.returns, 'return')}.\n")
    if not cells:
        print_table(["outcome", "file"], [[name, figure_text(value)] for name, value in facts.outcomes.items()])
        return
    names = list(facts.outcomes)
    intervals = {moment.name: f"{figure_text(moment.low)} to {figure_text(moment.high)}" for moment in fitted}
    for block in (names[first : first + 6] for first in range(0, len(names), 6)):  # Six outcomes fit a terminal.
        rows = [[cell.label, str(len(cell.runs)), *(mean(cell, n) for n in block)] for cell in cells]
        of_file = [["(the file)", "", *(figure_text(facts.outcomes[n]) for n in block)]]
        if intervals.keys() & block:
            of_file.append(["(its 95% interval)", "", *(intervals.get(n, "") for n in block)])
        print_table(["cell", "seeds", *block], [*of_file, *rows])
        console.print()
    console.print("A cell's figure is the mean over its seeds, or over the n in which the outcome is defined.")
    if any(cell.mock for cell in cells):
        console.print(f"{MOCK_MARK} {MOCK_FLAG}")


def lobster(
    study: Annotated[str, typer.Argument(help="The name of a folder in results/runs/.")],
    cell: Annotated[str, typer.Argument(help="One of its cells.")],
    seed: Annotated[int, typer.Argument(help="The run's seed.")],
    levels: Annotated[int, typer.Option(help="Price levels on each side of the book.")] = 10,
    asset: Annotated[int, typer.Option(help="Which asset, from 0.")] = 0,
    out: Annotated[Path | None, typer.Option(help="The folder to write to; results/lobster/ if left out.")] = None,
) -> None:
    """Write a run's events as a LOBSTER message and book pair, one second to a tick."""
    from marketsim.analysis.inference.contrasts import MOCK_FLAG
    from marketsim.cli.output import console, short
    from marketsim.config.run import as_order_book
    from marketsim.data.lobster_writer import write_pair
    from marketsim.experiments.planning.rebuilding import ReplayingStudy
    from marketsim.store.workspace import Workspace

    workspace = Workspace.find()
    run = ReplayingStudy(workspace, study).run(cell, seed)
    market = as_order_book(run.config).market
    if market.mechanism != "continuous":
        raise InputError(
            f"cell {cell} trades in call auctions with a sealed book, and LOBSTER describes a continuous one; "
            "export a cell with market.mechanism=continuous"
        )
    if market.repeats > 1:
        raise InputError(f"cell {cell} has {market.repeats} market.repeats, and LOBSTER describes one market")
    if not 0 <= asset < market.assets:
        raise InputError(f"--asset is {asset}; the assets of cell {cell} run from 0 to {market.assets - 1}")
    pair = write_pair(
        run.events,
        out or workspace.results / "lobster",
        f"{study}.{cell}.seed{seed}.asset{asset}",
        price_step=market.price_step,
        asset=asset,
        levels=levels,
    )
    console.print(f"{pair.messages}\n{pair.book}")
    messages = shlex.quote(str(short(pair.messages)))
    console.print(f"To measure it as the run is: marketsim compare {messages} --interval 1 --skip {market.warmup}")
    if run.ticks["dividend"].any():
        console.print("The format has no dividends, so its returns differ from the run's in the ticks that pay one.")
    if "mock" in run.manifest["providers"]:
        console.print(MOCK_FLAG)
