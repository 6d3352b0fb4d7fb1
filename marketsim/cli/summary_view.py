"""What a launch shows when it ends."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from marketsim.analysis.inference.adjustment import adjustment_note, is_adjusted
from marketsim.analysis.inference.contrasts import MOCK_FLAG
from marketsim.cli.output import console, count, print_table, short, usd
from marketsim.config.saved_settings import as_saved
from marketsim.experiments.launch.reporting import Summary
from marketsim.experiments.launch.study_files import calibration_path
from marketsim.kind import kind_of
from marketsim.store.studies import Study

_MOST_MEANS = 8
_FAMILIES = {
    "confirmatory": "Hypotheses, on the planned seeds:",
    "interim": "Hypotheses, interim: nothing is decided until the planned seeds are complete.",
    "pilot": "The same hypotheses on other seeds, as a pilot, which decides nothing:",
    "replication": "The same hypotheses on the further seeds, as a replication:",
    "unplanned": "Hypotheses that are not in the frozen plan, and so decide nothing:",
}


def show_summary(summary: Summary, elsewhere: Path | None = None) -> None:
    """`elsewhere` is the project of the studies, if commands that are typed here would not find it."""
    for study in summary.studies:
        if len(study.outcomes):
            _show_means(study)
            _show_hypotheses(study)
        for flag in study.flags:
            if not any(cause in flag for cause in summary.unfinished.values()):  # Those are listed below.
                console.print(flag)
    _show_unfinished(summary)
    billed = max(round(summary.usd_spent - summary.usd_possibly_billed, 12), 0)
    bought = f", bought {count(summary.calls_bought, 'call')} and spent {usd(billed)}"
    spent = summary.calls_bought or summary.usd_spent
    console.print(f"\nThis launch finished {count(summary.finished, 'run')}{bought if spent else ''}.")
    if summary.usd_possibly_billed > 0:
        console.print(
            f"A further {usd(summary.usd_possibly_billed)} was possibly billed: the worst case of attempts that "
            "brought no answer. It counts against the ceiling."
        )
    if summary.unfinished:
        _show_rest(summary)
    if summary.tracking_failure:
        console.print(
            f"The runs are saved, but MLflow failed ({summary.tracking_failure}). `marketsim track` logs them."
        )
    if summary.log_file and (summary.unfinished or summary.tracking_failure):
        console.print(f"The log, with the whole of any error: {short(summary.log_file)}")
    if elsewhere:
        for study in summary.studies:
            console.print(f"Report: {short(study.path / 'report.html')}")
        console.print(f"To use marketsim view, marketsim ui or load_study on these runs, first change to {elsewhere}")
    else:
        _show_next_steps(summary)


def _show_next_steps(summary: Summary) -> None:
    for study in summary.studies:
        console.print(f'Report: {short(study.path / "report.html")}  (in Python: marketsim.load_study("{study.name}"))')
        if calibration_path(study).exists():
            console.print(f"Cells ranked by their targets: {short(calibration_path(study))}")
    if summary.studies:
        console.print("Look into any run with: marketsim view")
    if summary.studies and not (summary.tracking_failure or summary.work.studies[0].config.tracking.uri):
        console.print("Compare the runs with: marketsim ui")


def _show_means(study: Study) -> None:
    outcomes, kind, first = study.outcomes, study.kind, next(iter(study.design.cells.values()))
    forms = dict(kind.summary_formats) or dict.fromkeys(
        kind.headline_outcomes(as_saved(kind.settings, first.settings))[:_MOST_MEANS], ".4g"
    )
    forms |= {name: ".4g" for cell in study.design.cells.values() for name in cell.settings["outcomes"]}
    # A column of nothing but zeros is left out, unless it is the first or says that no answer was valid.
    always = {
        next(iter(forms), ""),
        *(name for name in forms if name.endswith("_rate") and outcomes[name].notna().any()),
    }
    shown = {name: form for name, form in forms.items() if outcomes[name].fillna(0).any() or name in always}
    cells = outcomes.groupby("cell", sort=False)
    means, sizes = cells[list(shown)].mean(), cells.size()
    rows = {cell: [_number(means[name][cell], form) for name, form in shown.items()] for cell in means.index}
    if kind.deterministic:
        console.print(f"\nOutcomes of {study.name}:")
        print_table(["cell", *shown], [[cell, *row] for cell, row in rows.items()])
    else:
        console.print(f"\nCell means of {study.name}:")
        print_table(["cell", "seeds", *shown], [[cell, str(sizes[cell]), *row] for cell, row in rows.items()])
        if cells["seed"].agg(frozenset).nunique() > 1:
            console.print("The cells have different seeds, so a gap between two of these means is no paired effect.")


def _show_hypotheses(study: Study) -> None:
    for status, heading in _FAMILIES.items():
        family = study.effects[study.effects["status"] == status].to_dict("records")
        if not family:
            continue
        if status == "interim" and not any(row["pairs"] for row in family):
            console.print("\nThe hypotheses are undecided, and have no pairs on the planned seeds yet.")
            continue
        console.print(f"\n{heading}")
        print_table(
            [
                "hypothesis",
                "outcome",
                "pairs",
                "estimate",
                f"{100 * (1 - study.plan.alpha):g}% interval",
                "p",
                "Holm's p",
                "",
            ],
            [line for row in family for line in (_hypothesis_row(row), *_unadjusted_rows(row))],
            text_columns=2,
        )
        for row in family:
            flags = [] if pd.isna(row["flags"]) else [flag for flag in row["flags"].split("; ") if flag != MOCK_FLAG]
            missing = [] if pd.isna(row["missing_seeds"]) else [f"seeds without a pair: {row['missing_seeds']}"]
            about = filter(None, [None if pd.isna(row["kind"]) else row["kind"], adjustment_note(row)])
            if notes := [*about, *missing, *flags]:
                console.print(f"  {row['hypothesis']}: {'; '.join(notes)}")
        outcomes = dict.fromkeys(row["outcome"] for row in family)
        if fractions := [name for name in outcomes if study.kind.summary_formats.get(name, "").endswith("%")]:
            console.print(f"  Effects on {', '.join(fractions)} are fractions: 0.01 is one percentage point.")


def _hypothesis_row(row: Any) -> list[str]:
    decided = "equivalent" if row["test"] == "equivalence" else "significant"
    return [
        row["hypothesis"],
        row["outcome"],
        str(row["pairs"]),
        _number(row["estimate"], "+.3g"),
        _interval(row),
        _number(row["p"], ".3g"),
        _number(row["p_adjusted"], ".3g"),
        decided if row["rejected"] else "",
    ]


def _unadjusted_rows(row: Any) -> list[list[str]]:
    if not is_adjusted(row):
        return []
    plain = row | {name: row[f"unadjusted_{name}"] for name in ("ci_low", "ci_high")}
    estimate, p = _number(row["unadjusted_estimate"], "+.3g"), _number(row["unadjusted_p"], ".3g")
    return [["  without twins", "", "", estimate, _interval(plain), p, "", ""]]


def _interval(row: Any) -> str:
    if pd.isna(row["ci_low"]):
        return "-"
    own_level = f" ({100 * row['confidence']:g}%)" if row["test"] == "equivalence" and "confidence" in row else ""
    return f"{row['ci_low']:+.3g} to {row['ci_high']:+.3g}{own_level}"


def _number(value: float, form: str) -> str:
    return "-" if pd.isna(value) else format(value, form)


def _show_unfinished(summary: Summary) -> None:
    deterministic = {study.config.study for study in summary.work.studies if kind_of(study.config.run).deterministic}
    by_cause: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, cause in summary.unfinished.items():
        cell, _, seed = name.rpartition("/")
        by_cause[cause][cell].append(seed)
    for cause, cells in by_cause.items():
        console.print(f"\nUnfinished: {cause}")
        for cell, seeds in cells.items():
            console.print(f"  {cell}" if cell.partition("/")[0] in deterministic else f"  {cell}/{', '.join(seeds)}")


def _show_rest(summary: Summary) -> None:
    for study in summary.work.studies:
        if kind_of(study.config.run).deterministic:
            cells = count(len(study.config.cells), "cell")
            console.print(f"{study.config.study} has results for {len(study.current):,} of {cells}.")
            continue
        seeds = study.config.seed_list
        complete = set(study.complete_seeds()) & set(seeds)
        console.print(
            f"{study.config.study} has {len(complete)} of {count(len(seeds), 'seed')} complete in every cell."
        )
    if (rest := summary.rest) and rest.token_profile:
        console.print(
            f"The rest would cost about {usd(rest.usd_expected)}; {usd(rest.usd_remaining)} remain under the ceiling."
        )
    console.print(
        f"{count(len(summary.unfinished), 'run')} unfinished. The same command resumes, once the cause is gone."
    )
