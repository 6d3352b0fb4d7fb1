"""A report's sections, in order."""

from pathlib import Path

from marketsim.analysis.report.results import Results, Section
from marketsim.analysis.report.sections import exploratory, hypotheses, plan
from marketsim.analysis.report.sections.order_book import decisions, doses, market, models, paths, wealth
from marketsim.analysis.report.sections.order_book.controls import controls_section
from marketsim.analysis.report.sections.order_book.human import read_human
from marketsim.analysis.report.sections.order_book.laboratory import laboratory_section
from marketsim.errors import InputError


def sections(results: Results, human: Path | None = None) -> list[Section]:
    """Without those that have nothing to show."""
    if human and not any(map(results.is_laboratory, results.cells)):
        raise InputError(
            f"{results.study.name} has no laboratory market (such as baseline=ssw) to set beside {human}; "
            "leave out --human"
        )
    everything = [
        plan.plan_section(results),
        hypotheses.hypotheses_section(results),
        controls_section(results),
        laboratory_section(results, read_human(human) if human else None),
        doses.doses_section(results),
        exploratory.specifications_section(results),
        exploratory.main_effects_section(results),
        market.own_outcomes_section(results),
        paths.paths_section(results),
        paths.shocks_section(results),
        market.facts_section(results),
        market.fragility_section(results),
        wealth.wealth_section(results),
        models.cohorts_section(results),
        models.forecasts_section(results),
        models.validity_section(results),
        exploratory.exploratory_section(results),
        decisions.decisions_section(results),
    ]
    return [section for section in everything if section.exhibits]
