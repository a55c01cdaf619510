"""The catalogue of whom a campaign can target."""

from collections.abc import Iterable, Mapping

from simulators.core import ApiError, World
from simulators.linkedin_ads.records import Segment

FACET = "urn:li:adTargetingFacet:"

PLACES = {
    "103644278": "United States",
    "101174742": "Canada",
    "101165590": "United Kingdom",
    "104738515": "Ireland",
    "101282230": "Germany",
    "103883259": "Austria",
    "106693272": "Switzerland",
    "105015875": "France",
    "102890719": "Netherlands",
    "100565514": "Belgium",
    "105646813": "Spain",
    "103350119": "Italy",
    "105117694": "Sweden",
    "101452733": "Australia",
    "102713980": "India",
    "102454443": "Singapore",
    "101355337": "Japan",
    "106057199": "Brazil",
    "103323778": "Mexico",
    "102095887": "California, United States",
    "102748797": "Texas, United States",
    "105080838": "New York, United States",
}
INDUSTRIES = {
    "4": "Software Development",
    "14": "Hospitals and Health Care",
    "25": "Manufacturing",
    "27": "Retail",
    "31": "Hospitality",
    "42": "Insurance",
    "43": "Financial Services",
    "48": "Construction",
    "68": "Higher Education",
    "116": "Transportation, Logistics, Supply Chain and Storage",
}
FUNCTIONS = {
    "1": "Accounting",
    "8": "Engineering",
    "10": "Finance",
    "12": "Human Resources",
    "13": "Information Technology",
    "14": "Legal",
    "15": "Marketing",
    "18": "Operations",
    "21": "Purchasing",
    "25": "Sales",
}
SENIORITIES = ("Unpaid", "Training", "Entry", "Senior", "Manager", "Director", "VP", "CXO", "Partner", "Owner")
SIZES = ((2, 10), (11, 50), (51, 200), (201, 500), (501, 1000), (1001, 5000), (5001, 10000))
LOCALES = {"en_US": "English", "de_DE": "German", "fr_FR": "French", "es_ES": "Spanish", "nl_NL": "Dutch"}

# The type of each facet's URNs, and its entities' names by id.
CATALOGUE: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "locations": ("geo", PLACES),
    "profileLocations": ("geo", PLACES),
    "interfaceLocales": ("locale", LOCALES),
    "industries": ("industry", INDUSTRIES),
    "jobFunctions": ("function", FUNCTIONS),
    "seniorities": ("seniority", {str(number): name for number, name in enumerate(SENIORITIES, 1)}),
    "staffCountRanges": ("staffCountRange", {f"({low},{high})": f"{low}-{high} employees" for low, high in SIZES}),
    "employers": ("organization", {}),
    "audienceMatchingSegments": ("adSegment", {}),
}


def facet_in(urn: str) -> str:
    if not urn.startswith(FACET) or urn.removeprefix(FACET) not in CATALOGUE:
        raise ApiError(f"'{urn}' is not a targeting facet. Use {FACET} with one of {', '.join(CATALOGUE)}.")
    return urn.removeprefix(FACET)


def entities(world: World, facet: str) -> dict[str, str]:
    """Names by URN."""
    entity, names = CATALOGUE[facet]
    if entity == "adSegment":
        names = {segment.id: segment.name for segment in world.all(Segment)}
    return {f"urn:li:{entity}:{id}": name for id, name in names.items()}


def check(world: World, clauses: Iterable[Mapping[str, Iterable[str]]]) -> None:
    """Any organization can be an employer. Every other entity must be in the catalogue."""
    for facet, urns in (entry for clause in clauses for entry in clause.items()):
        for urn in urns:
            is_employer = facet == "employers" and urn.removeprefix("urn:li:organization:").isdigit()
            if not (is_employer and urn.startswith("urn:")) and urn not in entities(world, facet):
                raise ApiError(f"'{urn}' is not one of the {facet}. Find them at /adTargetingEntities.")
