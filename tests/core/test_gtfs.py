import csv
import datetime
import io
import zipfile
from collections import Counter, defaultdict

import pytest
import shapely

from stationlens.core.errors import InputError
from stationlens.core.gtfs import feed as gtfs_tables
from stationlens.core.gtfs.network import import_gtfs
from stationlens.core.progress import Progress
from stationlens.core.records import table as record_tables

FEED = {
    "stops": """stop_id,stop_name,stop_lat,stop_lon,location_type,parent_station
A,Alder,50.00,10.0,1,
A1,Alder 1,50.00,10.0001,0,A
A2,Alder 2,50.00,10.0002,,A
AE,Alder gate,50.0005,10.0,2,A
AN,Stairs,,,3,A
007,Birch - Northbound,50.01,10.0,,
7,Birch - Southbound,50.01,10.001,,
NA,"Cedar, Old Town",50.02,10.0,0,
X,Bus one,50.0,10.01,0,
Y,Bus two,50.0,10.02,0,
Z,Disused,50.0,10.03,0,
""",
    "routes": """route_id,route_short_name,route_long_name,route_type
up,U1,,401
down,U1,,1
tram,,Riverside,900
bus,12,,704
""",
    "trips": """route_id,service_id,trip_id
up,work,t1
down,work,t2
tram,always,t3
bus,always,t4
up,fair,t5
""",
    "stop_times": """trip_id,stop_id,stop_sequence,pickup_type,drop_off_type
t1,NA,10,,
t1,A1,1,,
t1,007,9,,
t2,NA,1,,
t2,7,2,1,0
t2,A2,3,,
t3,A1,1,,
t3,007,2,1,1
t3,NA,3,,
t4,X,1,,
t4,Y,2,,
t5,A1,1,,
t5,007,2,,
""",
    "calendar": """service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,\
start_date,end_date
work,1,1,1,1,1,0,0,20250101,20250331
always,1,1,1,1,1,1,1,20250101,99991231
""",
    "calendar_dates": """service_id,date,exception_type
work,20250101,2
fair,20250102,1
""",
    "frequencies": """trip_id,start_time,end_time,headway_secs
t1,6:00:00,07:00:00,600
t1,23:30:00,24:35:00,1800
""",
}


def write(folder, **changes):
    for name, text in {**FEED, **changes}.items():
        if text is not None:
            (folder / f"{name}.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def table(features, *fields):
    columns = {column.name: column.values.tolist() for column in features.columns}
    return list(zip(*(columns[field] for field in fields), strict=True))


def counts(network):
    return table(network.stations, "name", "n_lines", "n_exits", "departures")


# t1 runs 6 + 3 times. Nobody boards at a last stop, nor t2 at Birch; the tram passes Birch by.
WEEKDAY = [("Alder", 2, 1, 10), ("Birch", 1, 0, 9), ("Cedar, Old Town", 2, 0, 1)]


def test_a_feed_counted_by_hand(tmp_path):
    network = import_gtfs(write(tmp_path))
    assert network.day == datetime.date(2025, 1, 3)  # not the holiday, and not the fair
    assert counts(network) == WEEKDAY
    assert table(network.entrances, "stop_id", "parent_station") == [("AE", "A")]
    assert table(network.bus_stops, "stop_id", "lines", "departures") == [
        ("X", "12", 1),
        ("Y", "12", 0),
    ]
    assert network.stations.geometries[1].x == pytest.approx(10.0005)
    assert table(network.lines, "name", "mode") == [("U1", "metro"), ("Riverside", "tram")]
    assert shapely.get_num_coordinates(network.lines.geometries).tolist() == [3, 2]


@pytest.mark.parametrize(
    ("day", "departures"),
    [("2025-01-01", [1, 0, 0]), ("2025-01-02", [11, 9, 1]), ("2025-01-04", [1, 0, 0]),
     ("2025-03-31", [10, 9, 1]), ("2025-04-01", [1, 0, 0])],
)  # fmt: skip
def test_calendars_and_their_exceptions(tmp_path, day, departures):
    network = import_gtfs(write(tmp_path), day=datetime.date.fromisoformat(day))
    assert [row[-1] for row in counts(network)] == departures


def test_a_day_without_service_suggests_one(tmp_path):
    with pytest.raises(InputError, match="2025-01-03"):
        import_gtfs(write(tmp_path), day=datetime.date(2024, 1, 1))


def test_a_feed_of_exceptions_only_and_a_choice_of_modes(tmp_path):
    said = []
    network = import_gtfs(
        write(tmp_path, calendar=None), modes=["metro"], progress=Progress(warn=said.append)
    )
    assert [row[-1] for row in counts(network)] == [1, 0, 0]
    assert "2 trips never run" in said[0]


def test_a_feed_of_buses_gives_bus_stops_and_no_stations(tmp_path):
    network = import_gtfs(write(tmp_path), modes=["ferry"])
    assert (counts(network), len(network.bus_stops.geometries)) == ([], 2)


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n,,\n"),
        lambda text: text.replace(",", " , ").replace("Cedar , ", "Cedar,").replace('" ', '"'),
        lambda text: text.split("\n")[0].upper() + "\n" + text.split("\n", 1)[1],
        lambda text: text.replace(",1,", ",1.0,").replace(" - ", " – "),
        lambda text: text + text.split("\n", 1)[1],
        lambda text: text.replace(",", ";"),
    ],
    ids=["windows", "empty rows", "spaces", "capitals", "retyped", "every row twice", "semicolons"],
)
def test_untidy_tables_give_the_same_counts(tmp_path, untidy, monkeypatch):
    monkeypatch.setattr(record_tables, "BLOCK_BYTES", 100)
    network = import_gtfs(write(tmp_path, **{name: untidy(text) for name, text in FEED.items()}))
    assert [row[1:] for row in counts(network)] == [row[1:] for row in WEEKDAY]


def test_a_station_without_a_position_takes_its_platforms_and_a_stop_is_named(tmp_path):
    stops = FEED["stops"].replace("Alder,50.00,10.0", "Alder,,").replace("50.0,10.02", "0,0")
    said = []
    network = import_gtfs(write(tmp_path, stops=stops), progress=Progress(warn=said.append))
    assert network.stations.geometries[0] == shapely.Point(10.0001, 50)
    assert network.bus_stops.geometries[1] is None
    assert "These stops have no position: Y." in said


def test_overlapping_headways_count_once(tmp_path):
    spans = FEED["frequencies"] + "t1,6:30:00,7:20:00,600\nt1,6:10:00,6:20:00,60\n"
    assert counts(import_gtfs(write(tmp_path, frequencies=spans)))[1] == ("Birch", 1, 0, 9 + 2)


def test_a_call_at_a_boarding_area_is_its_stations_and_one_agency_needs_no_id(tmp_path):
    changes = {
        "stops": FEED["stops"] + "B,Front,,,4,A1\n",
        "stop_times": FEED["stop_times"].replace("t1,A1", "t1,B"),
        "routes": FEED["routes"].replace("_type", "_type,agency_id").replace("401", "401,city"),
    }
    assert counts(import_gtfs(write(tmp_path, **changes))) == WEEKDAY


def test_a_zip_of_a_folder_and_a_table_stand_for_the_feed(tmp_path):
    with zipfile.ZipFile(tmp_path / "feed.zip", "w") as archive:
        for name, text in FEED.items():
            archive.writestr(f"city/{name}.txt", text)
        archive.writestr("__MACOSX/city/._stops.txt", b"\0")
    assert counts(import_gtfs(tmp_path / "feed.zip")) == WEEKDAY
    assert counts(import_gtfs(write(tmp_path) / "stops.txt")) == WEEKDAY


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("stops", "stop_lat", "y", "no column “stop_lat”"),
        ("stops", '"Cedar, Old Town"', "Cedar, Old Town", "line 9"),
        ("stops", "50.02,10.0", "150.02,10.0", "line 9: stop_lat is “150.02”"),
        ("stops", "Z,Disused", "X,Disused", "line 12: stop_id is “X”"),
        ("stop_times", "t4,Y", "t4,Q", "stop_id is “Q”.*stops.txt"),
        ("stop_times", "t4,Y,2", "t4,Y,1", "trip t4"),
        ("stop_times", "t4,Y,2", "t4,Y,2.5", "a whole number"),
        ("stops", "Z,Disused", ",Disused", "line 12: stop_id is “”"),
        ("stops", "AN,Stairs", 'AN,"Stairs', "line 6 has a quotation mark"),
        ("trips", "trip_id", "trip_id" + ",x" * 100, "over 100 columns"),
        ("trips", "bus,always", "coach,always", "route_id is “coach”"),
        ("routes", "704", "bus", "route_type is “bus”"),
        ("calendar", "20250331", "03/04/2025", "end_date is “03/04/2025”"),
        ("frequencies", "24:35:00", "00:35:00", "25:00:00"),
        ("frequencies", "t1,6", "t9,6", "trip_id is “t9”"),
        ("frequencies", "1800", "0", "headway_secs is “0”"),
    ],
)
def test_a_broken_table_is_explained(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=message) as error:
        import_gtfs(write(tmp_path, **{name: FEED[name].replace(old, new)}))
    assert f"{name}.txt" in str(error.value)


def test_files_that_are_no_feed(tmp_path, monkeypatch):
    (tmp_path / "page.zip").write_text("<html>")
    for path, message in [
        ("nothing", "not exist"),
        ("page.zip", "cannot be read"),
        (".", "stops.txt"),
    ]:
        with pytest.raises(InputError, match=message):
            import_gtfs(tmp_path / path)
    with pytest.raises(InputError, match=r"no trips\.txt"):
        import_gtfs(write(tmp_path, trips=None))
    with pytest.raises(InputError, match="ENCODING"):
        import_gtfs(write(tmp_path, stops=FEED["stops"].replace("Alder", "人民广场").encode("gbk")))
    monkeypatch.setattr(gtfs_tables, "LARGEST_TABLE", 100)
    with pytest.raises(InputError, match="Cut the feed"):
        import_gtfs(write(tmp_path))


def test_another_encoding_and_an_optional_table_of_only_a_newline(tmp_path):
    stops = FEED["stops"].replace("Alder", "Müller").encode("latin-1")
    network = import_gtfs(write(tmp_path, stops=stops, frequencies="\n"), encoding="latin-1")
    assert counts(network)[0][0] == "Müller"


def test_a_timetable_without_rows_is_refused(tmp_path):
    with pytest.raises(InputError):
        import_gtfs(write(tmp_path, stop_times="trip_id,stop_id,stop_sequence\n"))


def test_an_archive_of_feeds_is_read_as_one_and_a_copy_once(tmp_path):
    elsewhere = FEED | {"stops": FEED["stops"].replace(",10.", ",11.")}
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as outer:
        for name, feed in (("east", elsewhere), ("west", FEED), ("copy", FEED)):
            with outer.open(f"{name}.zip", "w") as file, zipfile.ZipFile(file, "w") as inner:
                for table_name, text in feed.items():
                    inner.writestr(f"{table_name}.txt", text)
    assert sorted(counts(import_gtfs(tmp_path / "all.zip"))) == sorted(2 * WEEKDAY)


def departures_the_long_way(path, day):
    """Every run of every trip, one by one; by stop or its parent, for buses and for the rest."""
    with zipfile.ZipFile(path) as archive:
        rows = defaultdict(list) | {
            name[:-4]: list(csv.DictReader(io.TextIOWrapper(archive.open(name), "utf-8-sig")))
            for name in archive.namelist()
            if name.startswith(("stop", "routes", "trips", "calendar", "frequencies"))
        }
    date, weekday = f"{day:%Y%m%d}", f"{day:%A}".lower()
    services = {
        row["service_id"]
        for row in rows["calendar"]
        if row[weekday] == "1" and row["start_date"] <= date <= row["end_date"]
    }
    for row in rows["calendar_dates"]:
        if row["date"] == date:
            (services.add if row["exception_type"] == "1" else services.discard)(row["service_id"])

    def seconds(time):
        return sum(
            int(part) * unit for part, unit in zip(time.split(":"), (3600, 60, 1), strict=True)
        )

    starts, calls = defaultdict(list), defaultdict(list)
    for row in rows["frequencies"]:
        span = seconds(row["start_time"]), seconds(row["end_time"]), int(row["headway_secs"])
        starts[row["trip_id"]] += range(*span)
    for row in rows["stop_times"]:
        calls[row["trip_id"]].append(row)
    is_bus = {row["route_id"]: row["route_type"] == "3" for row in rows["routes"]}
    parent = {row["stop_id"]: row.get("parent_station") or row["stop_id"] for row in rows["stops"]}
    rail, bus = Counter(), Counter()
    for trip in rows["trips"]:
        if trip["service_id"] in services:
            for call in sorted(calls[trip["trip_id"]], key=lambda c: int(c["stop_sequence"]))[:-1]:
                runs = len(starts.get(trip["trip_id"], [0])) * (call.get("pickup_type") != "1")
                if is_bus[trip["route_id"]]:
                    bus[call["stop_id"]] += runs
                else:
                    rail[parent[call["stop_id"]]] += runs
    return rail, bus


@pytest.mark.parametrize(
    ("feed", "interchange", "lines"),
    [("gtfs/wmata.zip", "L'Enfant Plaza", 5), ("gtfs/cdmx.zip", "Tacubaya", 3),
     ("sao_paulo/spo.zip", "Luz", 4)],
)  # fmt: skip
def test_real_feeds_against_a_plain_count(data, feed, interchange, lines):
    network = import_gtfs(data / feed)
    rail, bus = departures_the_long_way(data / feed, network.day)
    found = Counter(dict(table(network.stations, "stop_id", "departures")))
    assert found.total() == rail.total() > 0
    assert Counter(dict(table(network.bus_stops, "stop_id", "departures"))) == bus
    assert dict(table(network.stations, "name", "n_lines"))[interchange] == lines
    if "wmata" in feed:
        assert found == rail
        assert (len(found), len(network.entrances.geometries)) == (98, 239)


@pytest.mark.parametrize("name", ["Alder", "Alder Platform 2", "Alder Quai B", "Alder Gleis 1"])
def test_a_platform_without_a_parent_joins_the_station_of_its_name(tmp_path, name):
    stops = FEED["stops"].replace("Alder 2,50.00,10.0002,,A", f"{name},50.00,10.0002,,")
    network = import_gtfs(write(tmp_path, stops=stops))
    assert counts(network) == WEEKDAY
    assert network.stations.geometries[0].x == 10


def test_a_stop_sequence_may_pass_two_thousand_million(tmp_path):
    calls = FEED["stop_times"].replace("t1,NA,10,", "t1,NA,4294967295,")
    calls = calls.replace("t1,007,9,", "t1,007,2147483648,")
    assert counts(import_gtfs(write(tmp_path, stop_times=calls))) == WEEKDAY
