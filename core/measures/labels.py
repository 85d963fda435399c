"""What measured fields are called in legends and sentences."""

from __future__ import annotations

from dataclasses import dataclass

from ..i18n import tr


@dataclass(frozen=True)
class Subject:
    """What a layer maps: as a heading, as the word before "density", and as what is counted."""

    heading: str
    word: str
    things: str = ""

    @classmethod
    def of(cls, prefix: str) -> Subject:
        """The five Ds' own prefixes are spelled out. Any other speaks for itself."""
        words = prefix.replace("_", " ")
        return {
            "pop": cls(tr("Population"), tr("population"), tr("residents")),
            "job": cls(tr("Jobs"), tr("job"), tr("jobs")),
            "poi": cls(tr("Points of interest"), tr("POI"), tr("places")),
            "landuse": cls(tr("Land use"), tr("land-use")),
            "road": cls(tr("Roads"), tr("road")),
            "bike": cls(tr("Bike lanes"), tr("bike lane")),
            "parking": cls(tr("Car parks"), tr("car park"), tr("car parks")),
            "bus": cls(tr("Bus stops"), tr("bus stop"), tr("stops")),
            "cbd": cls(tr("Centre"), tr("centre")),
        }.get(prefix, cls(_capitalised(words), words))

    @property
    def per_km2(self) -> str:
        return tr("{things} per km²", things=self.things) if self.things else tr("per km²")

    def density(self, group: str | None = None) -> str:
        return _capitalised(tr("{subject} density", subject=self._of_group(group)))

    def share(self, group: str | None = None) -> str:
        return _capitalised(tr("{subject} share", subject=self._of_group(group)))

    def land_share(self, group: str) -> str:
        return _capitalised(tr("{group} share of the land", group=_group_words(group)))

    @property
    def length(self) -> str:
        return _capitalised(tr("{subject} length", subject=self.word))

    @property
    def area(self) -> str:
        return _capitalised(tr("{subject} area", subject=self.word))

    @property
    def mean(self) -> str:
        return tr("Mean {subject}", subject=self.word)

    @property
    def mix(self) -> str:
        return _capitalised(tr("{subject} mix", subject=self.word))

    @property
    def cover(self) -> str:
        return tr("Share of the unit with {subject} data", subject=self.word)

    @property
    def distance(self) -> str:
        if self.word == tr("centre"):
            return tr("Distance to the centre")
        return tr("Distance to the nearest {subject}", subject=self.word)

    def _of_group(self, group: str | None) -> str:
        if group is None:
            return self.word
        return tr("{group} {subject}", group=_group_words(group), subject=self.word)


def _group_words(group: str) -> str:
    if group.isdecimal():
        return tr("class {number}", number=group)
    ready_made = {
        "unknown": tr("unclassified"),
        "food": tr("food"),
        "shopping": tr("shopping"),
        "business": tr("business"),
        "residential": tr("residential"),
        "education": tr("education"),
        "health": tr("health"),
        "leisure": tr("leisure"),
        "tourism": tr("tourism"),
        "public": tr("public service"),
        "transport": tr("transport"),
        "office": tr("office"),
        "restaurants_shopping": tr("restaurant and shopping"),
        "companies_banks": tr("company and bank"),
        "hotels_residences": tr("hotel and residential"),
        "schools_sports": tr("school and sport"),
        "motorway": tr("motorway"),
        "primary": tr("primary"),
        "secondary": tr("secondary"),
        "tertiary": tr("tertiary"),
        "branch": tr("branch"),
    }
    return ready_made.get(group, group.replace("_", " "))


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
