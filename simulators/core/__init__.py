"""What every app is built from. docs/adding-an-app.md is the guide."""

from simulators.core import ids
from simulators.core.errors import ApiError, NotFound
from simulators.core.http import Encoded, Reply, Request
from simulators.core.inputs import Body, CamelBody, Csv, Email, Instant, JsonText, PascalBody, Text, doc
from simulators.core.manifest import Json, Manifest, iso, iso_millis, unix
from simulators.core.organization import Business, Person
from simulators.core.paging import Page, Paging, Slice
from simulators.core.records import Delivery, Derived, Harmless, Part, Record
from simulators.core.resources import Envelope, Resource
from simulators.core.routing import Router
from simulators.core.seeding import Seeder, When
from simulators.core.values import EMPTY, Map, Money, cents
from simulators.core.world import World

__all__ = [
    "EMPTY",
    "ApiError",
    "Body",
    "Business",
    "CamelBody",
    "Csv",
    "Delivery",
    "Derived",
    "Email",
    "Encoded",
    "Envelope",
    "Harmless",
    "Instant",
    "Json",
    "JsonText",
    "Manifest",
    "Map",
    "Money",
    "NotFound",
    "Page",
    "Paging",
    "Part",
    "PascalBody",
    "Person",
    "Record",
    "Reply",
    "Request",
    "Resource",
    "Router",
    "Seeder",
    "Slice",
    "Text",
    "When",
    "World",
    "cents",
    "doc",
    "ids",
    "iso",
    "iso_millis",
    "unix",
]
