"""Ready-made groupings of OpenStreetMap and Amap categories. They are model-labelled.

OpenStreetMap values are those of its tags and of Geofabrik's ``fclass``. Amap's are the names in
its ``type`` field, such as ``餐饮服务;中餐厅;川菜``, and not its numeric codes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..i18n import tr
from ..progress import SILENT, Progress
from ..tables.categories import Categories, Grouping
from .groups import MANY_GROUPS

PoiPreset: TypeAlias = Literal["automatic", "none", "general", "beijing", "shanghai"]
RoadPreset: TypeAlias = Literal["automatic", "none", "beijing", "detailed"]

_POI_KINDS = {
    "food": """restaurant restaurants food fast_food cafe pub bar biergarten food_court ice_cream
        餐饮* 美食*""",
    "shopping": """shop shops shopping retail supermarket convenience mall department_store
        marketplace market_place bakery butcher greengrocer beverages kiosk clothes shoes
        shoe_shop bookshop books florist chemist jeweller jewelry stationery furniture hardware
        doityourself electronics general variety_store gift optician newsagent garden_centre
        *_shop 购物*""",
    "company": """company companies office offices commercial industrial coworking_space works
        公司* 商务住宅;楼宇* 商务住宅;产业园区* 写字楼""",
    "bank": "bank banks atm bureau_de_change insurance finance financial 金融* 银行",
    "hotel": """hotel hotels motel hostel guest_house guesthouse bed_and_breakfast chalet
        住宿* 酒店*""",
    "residence": """residence residences residential housing apartments apartment house dormitory
        商务住宅* 住宅* 小区""",
    "school": """school schools education kindergarten college university childcare music_school
        language_school driving_school 科教* 教育* 学校""",
    "sport": """sport sports sports_centre sports_hall fitness_centre gym stadium pitch
        swimming_pool golf_course ice_rink dojo 体育* 运动*""",
    "tourism": """tourism attraction attractions museum gallery monument memorial viewpoint zoo
        aquarium theme_park castle ruins archaeological artwork tourist_info 风景* 旅游*""",
    "leisure": """leisure park playground dog_park theatre cinema nightclub arts_centre casino
        events_venue music_venue 体育休闲服务;娱乐场所* 体育休闲服务;影剧院* 休闲*""",
    "health": """health hospital clinic doctors dentist pharmacy nursing_home veterinary 医疗*""",
    "public": """government townhall town_hall courthouse embassy police fire_station post_office
        library community_centre social_facility public_building place_of_worship 政府*
        科教文化服务;图书馆*""",
    "services": """hairdresser beauty laundry dry_cleaning travel_agent travel_agency car_wash
        car_repair car_rental car_dealership fuel 生活服务* 汽车* 摩托车*""",
    "transport": """transport parking parking_entrance bicycle_parking bicycle_rental bus_station
        bus_stop taxi ferry_terminal car_sharing charging_station 交通设施*""",
}

_ROAD_KINDS = {
    "motorway": "motorway motorway_link freeway expressway 高速* *快速路",
    "primary": "trunk trunk_link primary primary_link arterial 国道 省道 主干* 主要道路* 一级*",
    "secondary": "secondary secondary_link collector 县道 县公路 次干* 次要道路* 二级*",
    "tertiary": "tertiary tertiary_link 乡道 乡公路 三级*",
    "local": "residential unclassified living_street road local branch 支路 普通道路 四级*",
    "service": "service track track_grade* alley busway 小路 *内部道路",
    "path": "footway path pedestrian steps cycleway bridleway corridor 步行* 人行* 自行车*",
}


def _grouping(kinds: Mapping[str, str], **groups: str) -> Grouping:
    """Pair each category with the group that names its kind.

    A kind that no group takes keeps its entries, with no group, so that a wider pattern of
    another kind cannot claim them.
    """
    group_of = {kind: group for group, names in groups.items() for kind in names.split()}
    order = [*group_of, *(kind for kind in kinds if kind not in group_of)]
    return [(word, group_of.get(kind, "")) for kind in order for word in kinds[kind].split()]


POI_PRESETS: Mapping[str, Grouping] = {
    "general": _grouping(
        _POI_KINDS,
        food="food",
        shopping="shopping services",
        business="company bank",
        residential="residence",
        education="school",
        health="health",
        leisure="sport leisure",
        tourism="tourism hotel",
        public="public",
        transport="transport",
    ),
    "beijing": _grouping(
        _POI_KINDS,
        restaurants_shopping="food shopping",
        companies_banks="company bank",
        hotels_residences="hotel residence",
        schools_sports="school sport",
    ),
    "shanghai": _grouping(_POI_KINDS, residential="residence", office="company", tourism="tourism"),
}

ROAD_PRESETS: Mapping[str, Grouping] = {
    "beijing": _grouping(
        _ROAD_KINDS, primary="motorway primary", secondary="secondary", branch="tertiary local"
    ),
    "detailed": _grouping(_ROAD_KINDS, **{kind: kind for kind in _ROAD_KINDS}),
}


def poi_grouping(
    preset: PoiPreset, categories: NDArray[Any] | None, progress: Progress = SILENT
) -> Grouping:
    """The automatic choice leaves a few categories as they are, and groups many if it can."""
    if preset == "automatic" and categories is not None:
        found = Categories.of(categories)
        if len(found.labels) > MANY_GROUPS and _known_share(found, POI_PRESETS["general"]) >= 0.5:
            progress.info(tr("Recognised the POI categories, and sorted them into general groups."))
            return POI_PRESETS["general"]
    return POI_PRESETS.get(preset, [])


def with_own_groups(grouping: Grouping, categories: Sequence[str]) -> Grouping:
    """Make a group of each of some categories that a grouping does not know."""
    if not grouping or not categories:
        return grouping
    found = Categories.of(np.array(categories, object))
    known = zip(found.labels, found.groups_under(grouping), strict=True)
    return [*grouping, *((label, label) for label, group in known if group is None)]


def road_grouping(
    preset: RoadPreset, categories: NDArray[Any] | None, progress: Progress = SILENT
) -> Grouping:
    known = ROAD_PRESETS["detailed"]
    automatic = preset == "automatic"
    if (
        automatic
        and categories is not None
        and _known_share(Categories.of(categories), known) >= 0.8
    ):
        progress.info(
            tr("Recognised the road classes, and sorted them into primary, secondary and branch.")
        )
        return ROAD_PRESETS["beijing"]
    return ROAD_PRESETS.get(preset, [])


def _known_share(found: Categories, grouping: Grouping) -> float:
    known = np.array([group is not None for group in found.groups_under(grouping)])
    return float(known[found.codes].mean())
