"""The parts of request bodies that several routes share."""

from typing import Annotated, Any

from pydantic import model_validator

from simulators.core import Body, Csv, Money, doc

READ_ONLY = frozenset({"id", "created_at", "updated_at", "admin_graphql_api_id"})
COUNTRIES = {"united states": "US", "usa": "US", "canada": "CA", "united kingdom": "GB"}
STATE_NAMES = """
    AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
    DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa,
    KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota,
    MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico,
    NY New York, NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania,
    RI Rhode Island, SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia,
    WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
"""
STATES = {entry.strip()[3:].lower(): entry.strip()[:2] for entry in STATE_NAMES.split(",")}

Price = Annotated[Money, doc(ge=0, lt=10**9)]
Quantity = Annotated[int, doc(ge=1, le=1_000_000)]
Tags = Annotated[Csv[str], doc("Comma-separated. It replaces all the tags", json_schema_extra={"type": "string"})]


class Echoed(Body):
    """Shopify's clients send back the whole object that they read."""

    ignored = READ_ONLY


class AddressFields(Echoed):
    ignored = READ_ONLY | {"customer_id", "country_name", "latitude", "longitude"}

    first_name: str | None = None
    last_name: str | None = None
    company: str | None = None
    address1: str | None = None
    address2: str | None = None
    city: str | None = None
    province_code: Annotated[str | None, doc("Or province")] = None
    zip: str | None = None
    country_code: Annotated[str | None, doc("Or country")] = None
    phone: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _in_one_spelling(cls, data: Any) -> Any:
        """A place may be given by its name or its code, and a person by one name or two."""
        if not isinstance(data, dict):
            return data
        data = dict(data)
        for name, codes in (("province", STATES), ("country", COUNTRIES)):
            if isinstance(text := data.pop(name, None), str):
                data[f"{name}_code"] = codes.get(text.lower(), text)
        if isinstance(text := data.pop("name", None), str) and not data.keys() & {"first_name", "last_name"}:
            data["first_name"], _, data["last_name"] = text.rpartition(" ")
        return data
