import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import openpyxl
import pytest

from stationlens.core.formatting import fixed, number_text
from stationlens.core.report.document import Bullets, Caution, Chart, Report, Section, Table, Text
from stationlens.core.report.drawing.plot import Axis, Plot
from stationlens.core.report.saving import save_report

HOSTILE = ["</script><script>alert(1)</script>", "=1+1", 'a"b', "$x^2$ {0} 莘庄"]


def hostile_report():
    def draw(canvas):
        Plot(canvas, Axis(0, 1), Axis.rows(HOSTILE)).dots(0.5, range(4), "#000", tips=HOSTILE)

    blocks = [
        Table(HOSTILE[0], HOSTILE, [HOSTILE, [1, 0.123456789, fixed(2.5, 0), None]], HOSTILE[1]),
        Chart(HOSTILE[0], draw),
        Bullets(HOSTILE),
        *map(Text, HOSTILE),
    ]
    return Report(HOSTILE[0], [Section(HOSTILE[2], blocks)])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_users_text_stays_text_in_the_page_the_figures_and_the_spreadsheet(tmp_path):
    page, tables = tmp_path / "r.html", tmp_path / "r.xlsx"
    save_report(hostile_report(), page=page, tables=tables, figures=tmp_path.joinpath)
    html = page.read_text(encoding="utf-8")
    assert "script" not in Page(html).tags
    assert set(HOSTILE) <= set(Page(html).texts)
    assert not re.findall(r'(?:src|href)="(\w+):', html)

    (figure,) = tmp_path.glob("*.svg")
    assert figure.read_text(encoding="utf-8") in html
    assert set(HOSTILE) <= {node.text for node in ElementTree.parse(figure).iter()}

    rows = list(openpyxl.load_workbook(tables).active.iter_rows())
    assert [(cell.value, cell.data_type) for cell in rows[2]] == [(text, "s") for text in HOSTILE]
    assert [cell.value for cell in rows[3]] == [1, 0.123456789, 2.5, None]


def test_a_warning_appears_once(tmp_path):
    sections = [Section(name, [Caution("Mind the gap"), Caution(name)]) for name in "ab"]
    save_report(Report("", sections), page=tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall('class="caution">(.*)</p>', html) == ["Mind the gap", "a", "b"]


@pytest.mark.parametrize(
    ("value", "text"),
    [(1234567.8, "1,234,568"), (-0.012345, "−0.0123"), (3e-9, "3.00e−09"), (float("nan"), "–")],
)
def test_numbers_for_reading(value, text):
    assert number_text(value) == text


def test_a_full_disk_keeps_the_earlier_page(tmp_path):
    resource, page = pytest.importorskip("resource"), tmp_path / "r.html"
    page.write_text("earlier", encoding="utf-8")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_report(hostile_report(), page=page)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == ["earlier"]
