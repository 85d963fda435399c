"""The table reader, and dates and numbers as people write them."""

import gzip
import zipfile
from collections import Counter
from datetime import datetime, timezone

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationlens.core.errors import InputError
from stationlens.core.records import table
from stationlens.core.records.numbers import NumberReader, decimals
from stationlens.core.records.period import Period
from stationlens.core.records.table import Records
from stationlens.core.records.times import Clock
from stationlens.core.tables import files
from stationlens.core.tables.cells import categories, texts
from stationlens.core.tables.ledger import RowStatus

ROWS = [
    ("007", "2015-04-01 07:51:08", "莘庄"),
    ("12345678901234567890", "2015-04-02 08:00:00", "七宝"),
]
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = "card,time,stop\n" + BODY
NAMES = ["card", "time", "stop"]


def read(location, columns=NAMES, **options):
    ledger = Counter()

    def rows(batch):
        return zip(*([cell.strip() for cell in texts(c).to_pylist()] for c in batch), strict=True)

    batches = Records.at(location, **options).scan(columns, rows, ledger)
    return [row for batch in batches for row in batch], +ledger


def saved(tmp_path, text, name="taps.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


SPELLINGS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "capitals": "CARD ,Time,STOP\n" + BODY,
    "title": "Taps of April\n\n" + CLEAN,
    "padded title": "Taps of April,,\nExported,2015-05-01,\n,,\n" + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("庄\n", "庄\n\n  \n,,\n") + "\n",
    "trailing separator": "card,time,stop\n" + BODY.replace("\n", ",\n"),
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_of_a_table_gives_its_rows_and_books_all_other_lines(tmp_path, text):
    rows, ledger = read(saved(tmp_path, text))
    assert rows == ROWS
    assert set(ledger) <= {RowStatus.HEADER, RowStatus.EMPTY}
    assert len(rows) + ledger.total() == len(text.splitlines())


@pytest.mark.parametrize("text", [BODY, CLEAN, "\ufeff" + BODY, "Taps of April,,\n" + BODY])
def test_columns_by_number_keep_the_first_row_and_skip_a_header(tmp_path, text):
    assert read(saved(tmp_path, text), ["1", "2", "3"])[0] == ROWS


@pytest.mark.parametrize("encoding", ["GBK", "utf-16", "GB18030"])
def test_the_encoding_is_an_option_that_a_wrong_guess_names(tmp_path, encoding):
    path = saved(tmp_path, CLEAN, encoding=encoding)
    assert read(path, encoding=encoding)[0] == ROWS
    with pytest.raises(InputError, match="ENCODING"):
        read(path)


def test_utf8_read_as_gbk_names_the_encoding(tmp_path):
    with pytest.raises(InputError, match="ENCODING"):
        read(saved(tmp_path, CLEAN + "1,2015-04-01 07:51:08,非优惠\n"), encoding="GBK")


def test_a_bad_byte_late_in_the_file_is_reported_without_its_row(tmp_path):
    path = tmp_path / "taps.csv"
    path.write_bytes((CLEAN + BODY * 2000).encode() + "4444555566,2015,地铁\n".encode("gbk"))
    with pytest.raises(InputError, match="ENCODING") as raised:
        read(path)
    assert "4444" not in str(raised.value)
    assert raised.value.__suppress_context__


def test_a_folder_may_mix_every_form(tmp_path):
    folder = tmp_path / "刷卡 [copy]"
    (folder / "april").mkdir(parents=True)
    saved(folder, CLEAN, "a.CSV")
    saved(folder, "Notes on the data", "README.txt")
    saved(folder / "april", "stop\tcard\ttime\n莘庄\t007\t2015-04-01 07:51:08\n", "e.tsv")
    (folder / "b.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    pq.write_table(pa.table(list(zip(*ROWS, strict=True)), names=NAMES), folder / "c.parquet")
    with zipfile.ZipFile(folder / "d.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner/d.csv", CLEAN)
        archive.writestr("__MACOSX/inner/._d.csv", b"\x00\xff")
        archive.write(folder / "c.parquet", "inner/e.parquet")
    assert Counter(read(folder)[0]) == {ROWS[0]: 6, ROWS[1]: 5}
    assert read(folder / "*.gz")[0] == ROWS


@given(st.lists(st.text('ab,"\n', max_size=6).filter(lambda t: t.count(",") < 2), max_size=30))
def test_blocks_never_split_a_quoted_value(tmp_path_factory, notes):
    quoted = ['"' + note.replace('"', '""') + '"' for note in notes]
    text = CLEAN + "".join(f"{n},2015-04-01 07:51:08,{note}\n" for n, note in enumerate(quoted))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "BLOCK_BYTES", 50)
        rows, _ = read(saved(tmp_path_factory.mktemp("blocks"), text))
    assert [row[2] for row in rows[2:]] == [note.strip() for note in notes]


def test_rows_of_the_wrong_width_are_counted(tmp_path):
    rows, ledger = read(
        saved(tmp_path, CLEAN + "1,2\n" + BODY + "1,2,3,4\n", encoding="gbk"), encoding="gbk"
    )
    assert (rows, ledger[RowStatus.MALFORMED]) == (ROWS * 2, 2)


@pytest.mark.parametrize("line_end", "\n\r")
def test_an_unclosed_quote_does_not_swallow_rows(tmp_path, line_end):
    text = CLEAN + '1,2015-04-01 07:51:08,"七宝\n' + BODY * 3
    with pytest.raises(InputError, match="line 4 has a quotation mark"):
        read(saved(tmp_path, text.replace("\n", line_end)))


def test_values_padded_with_nuls_lose_no_row(tmp_path):
    rows = [("7" * (12 + n % 19), ROWS[0][1], "x" * (12 + n % 17)) for n in range(20_000)]
    text = "".join(f"{card}\0,{time},{stop}\0\n" for card, time, stop in rows)
    assert read(saved(tmp_path, text), ["1", "2", "3"]) == (rows, {})


def test_archives_in_an_archive_are_read_to_one_level(tmp_path):
    content, name = CLEAN.encode(), "t.csv"
    for level in range(3):
        with zipfile.ZipFile(path := tmp_path / f"{level}.zip", "w") as archive:
            archive.writestr(name, content)
        content, name = path.read_bytes(), path.name
    assert read(tmp_path / "1.zip")[0] == ROWS
    with pytest.raises(InputError, match="holds other archives"):
        read(tmp_path / "2.zip")


@pytest.mark.parametrize("name", ["cut.zip", "cut.csv.gz", "cut.parquet"])
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        read(tmp_path / name)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_an_archive_with_a_changed_byte_gives_its_rows_or_a_message(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w", method) as archive:
        archive.writestr("t.csv", CLEAN)
    whole, outcomes = path.read_bytes(), []
    for place in range(0, len(whole), 5):
        path.write_bytes(whole[:place] + b"\xfe" + whole[place + 1 :])
        try:
            outcomes.append(read(path)[0] == ROWS)
        except InputError as error:
            outcomes.append("t.zip" in str(error) and "refused")
    assert set(outcomes) == {True, "refused"}


def test_a_wrong_column_lists_the_real_ones_but_no_cell(tmp_path):
    with pytest.raises(InputError, match="Its columns are: card, time, stop"):
        read(saved(tmp_path, CLEAN), ["card", "station"])
    with pytest.raises(InputError, match="1 = 999, 2 = 9999-99-99 99:99:99, 3 = xx") as raised:
        read(saved(tmp_path, BODY), ["card"])
    assert "007" not in str(raised.value)


def test_what_is_no_table_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_FILES", 2)
    for location, message in [
        (tmp_path / "none*.csv", "There is no CSV"),
        (saved(tmp_path, "", "taps.xls"), "Save or unpack it as CSV"),
        (saved(tmp_path, "a,b\n" + "1" * 9_000_000), "a row of over 4 MB"),
        (tmp_path, "holds over 2 files"),
    ]:
        with pytest.raises(InputError, match=message):
            read(location)
    with pytest.raises(InputError, match="no known encoding"):
        read(tmp_path, encoding="base64")


def test_numbers_as_spreadsheets_write_them():
    cells = [
        "-87.5",
        " -87,5",
        "−87.5",
        "(87.5)",
        "87.5-",
        "-8.75E1",
        "－８７．５",
        "¥1,234.5",
        "1.234,5",
    ]
    assert decimals(pa.array(cells)).tolist() == [-87.5] * 7 + [1234.5] * 2
    assert np.isnan(decimals(pa.array(["", "n/a", "inf", "#DIV/0!", "about 4", "87e4321"]))).all()


def test_a_column_of_counts_takes_its_format_from_a_later_file_or_the_option(tmp_path):
    def counts(**options):
        records = Records.at(tmp_path, **options)
        reader = NumberReader(records, "n")
        return np.concatenate(list(records.scan(["n"], lambda b: reader.read(b[0]), Counter())))

    saved(tmp_path, "stop;n\nA;1.234\nB;15.497\n", "a.csv")
    with pytest.raises(InputError, match="NUMBER_FORMAT"):
        counts()
    assert counts(number_format="point").tolist() == [1.234, 15.497]
    saved(tmp_path, "stop;n\nA;1.234.567\nB;closed\n", "b.csv")
    np.testing.assert_array_equal(counts(), [1234, 15_497, 1_234_567, np.nan])
    with pytest.raises(InputError, match=r"1\.234\.567 does not fit"):
        counts(number_format="point")


def clock_times(location, columns=("time",), **options):
    records = Records.at(location)
    clock = Clock(records, columns, **options)
    seconds = np.concatenate(list(records.scan(columns, clock.seconds, Counter())))
    return [None if np.isnan(s) else str(np.datetime64(int(s), "s")) for s in seconds]


def with_times(tmp_path, *cells, name="t.csv"):
    return saved(tmp_path, "n;time\n" + "".join(f"1;{cell}\n" for cell in cells), name)


@pytest.mark.parametrize(
    "cell",
    [
        "2015-04-21 19:05:00", "2015-04-21T19:05:00.250", "2015-04-21T19:05:00+08:00",
        "2015/4/21 19:05", "21/04/2015 19:05", "4/21/2015 7:05:00 PM", "21.04.2015 19:05:00",
        "21 Apr 2015 19:05", "April 21, 2015, 7:05 pm", "21-APR-15 19:05", "20150421190500",
        "2015年4月21日 下午7:05", "42115.7951388889", "2015-04-20 43:05:00", "21APR2015:19:05",
    ],
)  # fmt: skip
def test_every_spelling_of_a_time(tmp_path, cell):
    assert clock_times(with_times(tmp_path, cell, "soon")) == ["2015-04-21T19:05:00", None]


@pytest.mark.parametrize(
    "cell",
    ["2015-04-21", "2015-02-30 10:00:00", "1970-01-01 00:00:00", "2015-04-21 10:61", "42115"],
)
def test_what_is_no_date_with_a_time_is_unreadable(tmp_path, cell):
    assert clock_times(with_times(tmp_path, cell)) == [None]


def test_date_and_time_in_two_columns(tmp_path):
    text = "d,t\n2015-04-01,24:10:00\n20150401,75108\n2015-04-01 00:00:00,12:05 AM\n2015-04-01,\n"
    assert clock_times(saved(tmp_path, text), ["d", "t"]) == [
        "2015-04-02T00:10:00", "2015-04-01T07:51:08", "2015-04-01T00:05:00", None,
    ]  # fmt: skip


def test_dates_past_32_bits_and_a_null_among_zoned_times(tmp_path):
    path = with_times(tmp_path, "2038/02/01 08:00", "1900/01/01 08:00", "2099/1/1 8:00")
    assert clock_times(path) == ["2038-02-01T08:00:00", None, "2099-01-01T08:00:00"]
    zoned = pa.array([1428102000, None], pa.timestamp("s", "Asia/Shanghai"))
    pq.write_table(pa.table({"time": zoned, "n": [1, 2]}), path := tmp_path / "t.parquet")
    records = Records.at(path)
    clock = Clock(records, ["time"])
    (seconds,) = records.scan(["time", "n"], lambda batch: clock.seconds(batch[:1]), Counter())
    assert np.isnan(seconds[1])
    assert clock_times(path) == ["2015-04-04T07:00:00"]


def test_a_time_of_day_may_be_a_duration(tmp_path):
    times = pa.array([21_515, None], pa.duration("s"))
    pq.write_table(pa.table({"d": ["2015-04-01"] * 2, "t": times}), tmp_path / "t.parquet")
    assert clock_times(tmp_path, ["d", "t"]) == ["2015-04-01T05:58:35", None]


def test_an_ambiguous_date_is_settled_by_the_option_or_by_a_later_file(tmp_path):
    path = with_times(tmp_path, "03/04/2019 08:00", name="a.csv")
    with pytest.raises(InputError, match=r"ambiguous.*03/04/2019.*DATE_ORDER"):
        clock_times(path)
    assert clock_times(path, order="dmy") == ["2019-04-03T08:00:00"]
    with_times(tmp_path, "03/24/2019 08:00", name="b.csv")
    assert clock_times(tmp_path) == ["2019-03-04T08:00:00", "2019-03-24T08:00:00"]
    with_times(tmp_path, "24/03/2019 08:00", name="c.csv")
    with pytest.raises(InputError, match="ambiguous"):
        clock_times(tmp_path)


@pytest.mark.parametrize("cell", ["2015-04-03T23:00:00Z", "1428102000", "1428102000000", None])
def test_universal_time_needs_the_citys_zone(tmp_path, cell):
    path = with_times(tmp_path, cell, cell)
    if cell is None:
        instant = datetime(2015, 4, 3, 23, tzinfo=timezone.utc)
        pq.write_table(pa.table({"time": [instant] * 2}), path := tmp_path / "t.parquet")
    with pytest.raises(InputError, match="TIME_ZONE"):
        clock_times(path)
    assert clock_times(path, zone="Asia/Shanghai") == ["2015-04-04T07:00:00"] * 2


def test_a_period_knows_holidays_working_weekends_and_hours_over_midnight():
    period = Period.parse(
        days="weekday",
        hours="7-9，22:30-1",
        holidays="2017-05-28..2017-05-30",
        workdays="2017/5/27",
    )
    moments = {
        "2017-05-26T07:00:00": True, "2017-05-26T09:00:00": False, "2017-05-26T00:59:59": True,
        "2017-05-26T22:29:59": False, "2017-05-27T08:00:00": True, "2017-05-30T08:00:00": False,
        "2017-05-31T23:00:00": True, "2017-06-03T08:00:00": False,
    }  # fmt: skip
    seconds = np.array(list(moments), "datetime64[s]").astype(np.int64)
    assert period.contains(seconds).tolist() == list(moments.values())


@pytest.mark.parametrize("wrong", [{"hours": "7"}, {"hours": "7-25"}, {"holidays": "03/04/2019"}])
def test_an_unreadable_period_is_quoted(wrong):
    with pytest.raises(InputError, match=f"“{next(iter(wrong.values()))}”"):
        Period.parse(**wrong)


@given(st.lists(st.text("a1 é地", max_size=4), max_size=30), st.integers(0, 3))
def test_short_texts_fall_into_the_same_categories_as_long_ones(cells, skipped):
    distinct, rows = categories(pa.array(cells, pa.string())[skipped:])
    assert distinct.to_pylist() == list(dict.fromkeys(cells[skipped:]))
    assert distinct.take(rows).to_pylist() == cells[skipped:]
