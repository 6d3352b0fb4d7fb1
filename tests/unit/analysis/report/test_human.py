import math

import pytest

from marketsim.analysis.report.sections.order_book.human import read_human
from marketsim.errors import InputError


def read(folder, content):
    (folder / "human.csv").write_bytes(content)
    return read_human(folder / "human.csv")


@pytest.mark.parametrize(
    "content",
    [
        b"label,rad,rd\nlab,0.25,-0.1\n",
        b"\xef\xbb\xbfRD;Label;RAD;year\r\n-0,1;lab;0,25;2020\r\n;;;\r\n",
        b"\nlabel\trad\trd\nlab\t25%\t-10%\n",
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, content):
    assert read(tmp_path, content).to_numpy().tolist() == [["lab", 0.25, -0.1]]


def test_an_empty_field_is_unknown(tmp_path):
    assert math.isnan(read(tmp_path, b"label,rad,rd\nlab,0.2,\n")["rd"][0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "needs the columns label, rad and rd"),
        (b"label,rad,rd\n", "a row for each human market"),
        (b"label,rad\nlab,0.2\n", "needs the columns"),
        (b"label,rad,rd\nlab,0,2,0,1\n", "5 fields under 3 headings.*line 2"),
        (b"label,rad,rd\nlab,0.1,0\nlab,high,0\n", "rad is 'high'.*line 3"),
        (b"label,rad,rd\nlab,inf,0\n", "rad is 'inf'"),
        (b"label,rad,rd\nlab,-0.2,0\n", "cannot be negative"),
        (b"PK\x03\x04\xff", "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: there is no such file"):
        read_human(tmp_path / "absent.csv")
