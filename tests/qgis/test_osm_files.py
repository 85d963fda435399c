"""OpenStreetMap files as editors and query services save them."""

import pytest

from stationlens.tests.support import run, values

CORNERS = [(10, 50), (10.002, 50), (10.002, 50.002), (10, 50.002)]


def node(number, corner, more="/>"):
    lon, lat = CORNERS[corner]
    return f"<node id='{number}' lon='{lon}' lat='{lat}' {more}"


def way(number, nodes, tags, attributes=""):
    inner = "".join(f"<nd ref='{each}'/>" for each in nodes)
    inner += "".join("<tag k='{}' v='{}'/>".format(*tag.split("=")) for tag in tags.split())
    return f"<way id='{number}' {attributes}>{inner}</way>"


def imported(tmp_path, *objects):
    path = tmp_path / "t.osm"
    path.write_text("<?xml version='1.0'?>\n<osm version='0.6'>\n" + "\n".join(objects) + "</osm>")
    return run("importosm", FILE=str(path), STREETS="TEMPORARY_OUTPUT", POIS="TEMPORARY_OUTPUT")


@pytest.mark.parametrize("ids", [(1, 2, 3), (900, 5, 70), (-1, -2, -3)])
@pytest.mark.parametrize("ways_first", [False, True])
def test_objects_may_come_in_any_order_with_any_ids(tmp_path, ids, ways_first):
    nodes = [node(number, corner) for corner, number in enumerate(ids)]
    cafe = node(ids[0], 0, "><tag k='amenity' v='cafe'/></node>")
    street = way(ids[0], ids, "highway=residential access=private")
    found = imported(
        tmp_path, *([cafe, street, *nodes] if ways_first else [cafe, *nodes[1:], street])
    )
    assert [f.geometry().length() for f in found["STREETS"].getFeatures()] == pytest.approx([0.004])
    assert values(found["STREETS"], "access") == ["private"]
    assert values(found["POIS"], "category") == ["cafe"]


def test_deleted_objects_are_left_out(tmp_path):
    found = imported(
        tmp_path,
        node(1, 0),
        node(2, 1, "user='a>b' action='modify'/>"),
        node(3, 2, "action='delete'><tag k='amenity' v='cafe'/></node>"),
        way(1, (1, 2), "highway=path", "action='delete'"),
        way(2, (1, 2), "highway=primary"),
        way(3, (1, 2), "highway=track", 'visible="false"'),
    )
    assert values(found["STREETS"], "highway") == ["primary"] and not len(found["POIS"])


def test_a_square_is_a_street_along_its_edges(tmp_path):
    relation = (
        "<relation id='1'><member type='way' ref='2' role='outer'/><tag k='type' "
        "v='multipolygon'/><tag k='highway' v='footway'/></relation>"
    )
    found = imported(
        tmp_path,
        *(node(corner + 1, corner) for corner in range(4)),
        way(1, (1, 2, 3, 4, 1), "highway=pedestrian area=yes"),
        way(2, (1, 2, 3, 4, 1), ""),
        way(3, (1, 2, 3, 1), "highway=platform"),
        relation,
    )
    lengths = {f["highway"]: f.geometry().length() for f in found["STREETS"].getFeatures()}
    assert lengths == pytest.approx({"pedestrian": 0.008, "footway": 0.008})
