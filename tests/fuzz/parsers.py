"""Where an agent's text reaches each parser."""

from base64 import urlsafe_b64encode
from collections.abc import Callable
from dataclasses import dataclass
from json import dumps
from urllib.parse import quote


@dataclass(frozen=True)
class Door:
    """An app, and the calls that a text makes there: each a method, a path, its parameters and a body."""

    app: str
    calls: Callable


def get(app, path, name, **others):
    return Door(app, lambda text: [("GET", path, {name: text, **others}, None)])


def post(app, path, name):
    return Door(app, lambda text: [("POST", path, None, {name: text})])


def candidates(text):
    return [("GET", "/search/new/candidates", {"filters_json": dumps([{"field": "all", "query": text}])}, None)]


def formula(text):
    cells, entered = "/spreadsheets/<spreadsheet_id>/values/Desks!H1", {"valueInputOption": "USER_ENTERED"}
    return [("PUT", cells, entered, {"values": [["=" + text.removeprefix("=")]]}), ("GET", cells, None, None)]


def area(text):
    cells = "/spreadsheets/<spreadsheet_id>/values/" + quote(text, safe="", errors="replace")
    write = {"valueInputOption": "USER_ENTERED"}, {"values": [[1, f"=SUM({text})"]]}
    reads = [("GET", cells, None, None), ("POST", cells + ":clear", None, {})]
    return [("PUT", cells, *write), ("POST", cells + ":append", *write), *reads]


def mail(text):
    raw = urlsafe_b64encode(text.encode(errors="surrogatepass")).decode()
    reads = [("GET", "/messages/<made>", {"format": form}, None) for form in ("full", "raw")]
    return [("POST", "/messages/send", None, {"raw": raw}), *reads]


STRIPE = ("customers", "charges", "invoices", "subscriptions", "payment_intents", "products", "prices")
GRAMMARS = {
    "airtable.formulas.FORMULA": [get("airtable", "/<base_id>/<table_id>", "filterByFormula")],
    "confluence.cql.CQL": [get("confluence", "/rest/api/search", "cql")],
    "families.google.FIELDS": [get("google_drive", "/files", "fields"), get("gmail", "/threads/<thread_id>", "fields")],
    "families.linkedin.RESTLI": [get("linkedin_ads", "/adAccounts/<account_id>/adCampaigns", "search", q="search")],
    "families.meta_fields.FIELDS": [get("facebook_pages", path, "fields") for path in ("/<post_id>", "/<page_id>")],
    "freshdesk.query.QUERY": [get("freshdesk", f"/search/{kind}", "query") for kind in ("tickets", "contacts")],
    "gmail.search.QUERY": [get("gmail", "/messages", "q")],
    "google_ads.gaql.GAQL": [post("google_ads", "/customers/4817302956/googleAds:search", "query")],
    "google_drive.search.QUERY": [get("google_drive", "/files", "q")],
    "google_sheets.formulas.FORMULA": [Door("google_sheets", formula)],
    "gorgias.filters.EXPRESSION": [post("gorgias", "/tickets/search", "filters")],
    "help_scout.query.QUERY": [get("help_scout", path, "query") for path in ("/conversations", "/customers")],
    "jira.jql.JQL": [get("jira", "/search/jql", "jql")],
    "okta.query.EXPRESSION": [get("okta", "/users", "search"), get("okta", "/logs", "filter")],
    "quickbooks.query.QUERY": [get("quickbooks", "/company/<realmId>/query", "query")],
    "recruitee.search.TEXT": [Door("recruitee", candidates)],
    "salesforce.query.syntax.SOQL": [get("salesforce", "/query", "q")],
    "salesforce.query.syntax.SOSL": [get("salesforce", "/search", "q")],
    "shopify.search.QUERY": [get("shopify", "/customers/search.json", "query")],
    "slack.search.QUERY": [get("slack", "/search.messages", "query")],
    "stripe.search.QUERY": [get("stripe", f"/{kind}/search", "query") for kind in STRIPE],
    "trello.search.QUERY": [get("trello", "/search", "query")],
    "twitter.search.QUERY": [get("twitter", "/tweets/search/recent", "query")],
    "xero.query.WHERE": [get("xero", path, "where") for path in ("/Invoices", "/Contacts")],
    "zendesk.search.QUERY": [get("zendesk", "/search", "query")],
}
PARTS = {"salesforce.query.sosl.WORDS", "salesforce.query.syntax.CONDITION"}
"""These read a part of SOSL and of SOQL, and are reached through them."""

READERS = {
    "graphql": [post(app, "", "query") for app in ("monday", "pipefy", "wave")],
    "a1": [Door("google_sheets", area)],
    "mime": [Door("gmail", mail)],
}
HEADERS = (
    'To: "Ada L" <ada@mail.example>, bo@mail.example\r\nCc: team: cy@mail.example;\r\nReply-To: a@mail.example\r\n'
)
SPECIMENS = {
    "a1": ["Desks", "Desks!B2:C2", "'Desks'!A:C", "2:3", "$A$1", "A2:B", "Desks!R1C1:R2C2", "ZZZ9999999"],
    "mime": [
        HEADERS + "Subject: =?utf-8?q?Caf=C3=A9?= =?utf-8?b?w6k=?=\r\nIn-Reply-To: <a@mail.example>\r\n\r\nHello.",
        HEADERS + "Content-Type: text/html; charset=latin-1\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        "<p>Caf=E9 &amp; <a href=3D'x'>tea</a><br><!-- no --><![CDATA[x]]>&#233;</p>",
        HEADERS + 'Content-Type: multipart/mixed; boundary="b"\r\n\r\n--b\r\nContent-Type: text/plain\r\n\r\nHi\r\n'
        "--b\r\nContent-Type: text/csv; charset=utf-16\r\nContent-Transfer-Encoding: base64\r\n"
        "Content-Disposition: attachment; filename*=utf-8''a%20b.csv\r\n\r\nYSxi\r\n"
        "--b\r\nContent-Type: message/rfc822\r\n\r\nSubject: inner\r\n\r\nText\r\n--b--",
    ],
}
