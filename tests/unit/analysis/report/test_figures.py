import math
from xml.etree import ElementTree

import pytest

from marketsim.analysis.report.figures import Figure, Panel, Series
from marketsim.analysis.report.figures.drawing import pdf
from marketsim.analysis.report.figures.svg import svg

NAN = math.nan


def figure_of(values, **options):
    series = Series("curve", range(len(values)), values, "<script>", interval=(values, values))
    return Figure("f", 'a "title"', [Panel("50% & $_$", "tick", "price", [series])], **options)


@pytest.mark.parametrize("values", [[], [NAN, NAN], [5], [0, 0], [1e-30, 2e-30], [-1e15, 1e15], [1, math.inf, 2]])
def test_any_values_can_be_drawn(values):
    _, up = figure_of(values).panels[0].axes()
    assert all(up.low < value < up.high for value in values if math.isfinite(value))
    assert len(set(up.ticks.values())) == len(up.ticks) >= 2
    assert "nan" not in svg(figure_of(values))
    assert "inf" not in svg(figure_of(values))


def test_a_missing_value_breaks_the_line():
    drawing = ElementTree.fromstring(svg(figure_of([1, 2, NAN, 4, 5])))
    line = [path for path in drawing.iter("path") if path.get("stroke-linejoin")][-1]
    assert line.get("d").count("M") == 2


def test_a_forest_plots_axis_holds_zero_and_the_whole_interval():
    series = Series("points", [5], [0], interval=([3], [9]))
    across, up = Panel("t", "x", "", [series], rows=["effect"], zero=True).axes()
    assert across.low < 0 < 9 < across.high
    assert up.ticks == {0: "effect"}


def test_labels_and_the_warning_are_drawn_as_text():
    figure = figure_of([1, NAN], warning="No evidence.")
    texts = {text.text for text in ElementTree.fromstring(svg(figure)).iter("text")}
    assert {"<script>", "50% & $_$", "No evidence."} <= texts
    assert pdf(figure).startswith(b"%PDF")  # As mathematics, $_$ would be a syntax error.


def test_a_pdf_holds_no_date_so_a_rebuild_is_identical():
    content = pdf(figure_of([1, 2]))
    assert b"CreationDate" not in content
    assert content == pdf(figure_of([1, 2]))
