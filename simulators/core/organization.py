"""The invented company that every app describes: its staff, customers and vendors."""

import json
from functools import cache
from importlib.resources import files
from random import Random

from simulators.core.records import Part

# Title, department, and the manager's title. A manager comes before their reports.
STAFF = (
    ("CEO", "Executive", ""),
    ("CFO", "Finance", "CEO"),
    ("COO", "Operations", "CEO"),
    ("General Counsel", "Legal", "CEO"),
    ("Head of Sales", "Sales", "CEO"),
    ("Head of Marketing", "Marketing", "CEO"),
    ("Head of People", "People", "CEO"),
    ("Head of Support", "Support", "COO"),
    ("Head of Engineering", "Engineering", "CEO"),
    ("Controller", "Finance", "CFO"),
    ("Treasurer", "Finance", "CFO"),
    ("Senior Accountant", "Finance", "Controller"),
    ("Payables Clerk", "Finance", "Controller"),
    ("Operations Manager", "Operations", "COO"),
    ("IT Manager", "Operations", "COO"),
    ("Office Manager", "Operations", "COO"),
    ("Account Executive", "Sales", "Head of Sales"),
    ("Account Manager", "Sales", "Head of Sales"),
    ("Sales Development Rep", "Sales", "Head of Sales"),
    ("Campaign Manager", "Marketing", "Head of Marketing"),
    ("Content Designer", "Marketing", "Head of Marketing"),
    ("Recruiter", "People", "Head of People"),
    ("People Partner", "People", "Head of People"),
    ("Support Lead", "Support", "Head of Support"),
    ("Support Agent", "Support", "Support Lead"),
    ("Senior Engineer", "Engineering", "Head of Engineering"),
    ("Engineer", "Engineering", "Head of Engineering"),
    ("Business Operations Associate", "Operations", "COO"),
)
CUSTOMER_TRADES = ("Group", "Partners", "Retail", "Foods", "Studios", "Health", "Labs", "Hospitality", "Trading")
VENDOR_TRADES = ("Office Supply", "Freight", "Print", "Facilities", "Software", "Telecom", "Catering", "Staffing")
STREETS = ("Street", "Avenue", "Road", "Lane", "Drive", "Way")
# City, state, the start of its postcodes, and its area code.
PLACES = (
    ("Portland", "OR", "972", "503"),
    ("Denver", "CO", "802", "303"),
    ("Austin", "TX", "787", "512"),
    ("Chicago", "IL", "606", "312"),
    ("Columbus", "OH", "432", "614"),
    ("Raleigh", "NC", "276", "919"),
    ("Sacramento", "CA", "958", "916"),
    ("Madison", "WI", "537", "608"),
    ("Tucson", "AZ", "857", "520"),
    ("Albany", "NY", "122", "518"),
    ("Tampa", "FL", "336", "813"),
    ("Spokane", "WA", "992", "509"),
    ("Omaha", "NE", "681", "402"),
    ("Richmond", "VA", "232", "804"),
    ("Nashville", "TN", "372", "615"),
    ("Boise", "ID", "837", "208"),
)
TIME_ZONES = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles")


class Person(Part):
    first: str
    last: str
    email: str
    phone: str
    title: str = ""
    department: str = ""
    manager: str | None = None
    """The manager's email address."""

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}"

    @property
    def mailbox(self) -> str:
        return f"{self.name} <{self.email}>"


class Business(Part):
    name: str
    domain: str
    contact: Person
    phone: str
    street: str
    city: str
    state: str
    postcode: str


class Organization(Part):
    name: str
    domain: str
    timezone: str
    me: Person
    """Whom the agent acts as."""
    staff: tuple[Person, ...]
    customers: tuple[Business, ...]
    vendors: tuple[Business, ...]

    def titled(self, title: str) -> Person:
        return next(person for person in self.staff if person.title == title)

    def department(self, name: str) -> list[Person]:
        return [person for person in self.staff if person.department == name]


@cache
def _pool(name: str) -> list[str]:
    pools: dict[str, str] = json.loads(files(__package__).joinpath("names.json").read_text(encoding="utf-8"))
    return pools[name].split()


class Names:
    """Invents people and businesses on reserved domains and numbers.

    The background and the scenario draw from different halves of the surnames and phone numbers, and neither repeats
    one until its half is spent, so that the only namesakes are those that a scenario plants.
    """

    def __init__(self, random: Random, *, for_scenario: bool = False) -> None:
        self._random, self._half = random, int(for_scenario)
        self._unused: dict[str, list[str]] = {"surname": [], "phone": []}

    def surname(self) -> str:
        if not self._unused["surname"]:
            self._unused["surname"] = _pool("last")[self._half :: 2]
        return self._take("surname")

    def phone(self) -> str:
        if not self._unused["phone"]:
            self._unused["phone"] = [f"+1{p[3]}55501{n:02}" for p in PLACES for n in range(self._half, 100, 2)]
        return self._take("phone")

    def person(
        self, domain: str = "mail.example", title: str = "", *, first: str | None = None, last: str | None = None
    ) -> Person:
        first, last = first or self._random.choice(_pool("first")), last or self.surname()
        email = f"{first}.{last}@{domain}".lower().replace(" ", "")
        return Person(first=first, last=last, email=email, phone=self.phone(), title=title)

    def business(self, trade: str, *, stem: str | None = None) -> Business:
        name = f"{stem or self.surname()} {trade}".strip()
        domain = "".join(filter(str.isalnum, name.lower())) + ".example"
        city, state, postcode, _ = self._random.choice(PLACES)
        street = f"{self._random.choice(_pool('last'))} {self._random.choice(STREETS)}"
        return Business(
            name=name,
            domain=domain,
            contact=self.person(domain),
            phone=self.phone(),
            street=f"{self._random.randint(10, 4999)} {street}",
            city=city,
            state=state,
            postcode=f"{postcode}{self._random.randint(1, 40):02}",
        )

    def _take(self, pool: str) -> str:
        unused = self._unused[pool]
        return unused.pop(self._random.randrange(len(unused)))


def found(seed: int, scale: int = 1) -> Organization:
    """The company of a seed. `scale` multiplies its customers and vendors."""
    random = Random(f"organization {seed}")
    names = Names(random)
    stems = names.surname(), names.surname()
    domain = "".join(stems).lower() + ".example"
    staff: dict[str, Person] = {}
    for title, department, manager in STAFF:
        boss = staff[manager].email if manager else None
        staff[title] = names.person(domain, title).but(department=department, manager=boss)
    return Organization(
        name=" & ".join(stems),
        domain=domain,
        timezone=random.choice(TIME_ZONES),
        me=staff[STAFF[-1][0]],
        staff=tuple(staff.values()),
        customers=tuple(names.business(random.choice(CUSTOMER_TRADES)) for _ in range(12 * scale)),
        vendors=tuple(names.business(VENDOR_TRADES[n % len(VENDOR_TRADES)]) for n in range(8 * scale)),
    )
