"""A ferry line's canned replies must quote its new fees, which are not quite those that the tariff file now shows."""

import csv
import re
from collections import defaultdict
from typing import Any

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    exactly,
    find,
    mentions,
    one_of,
    scenario,
    untouched,
    updated,
)
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.zendesk.records import Macro
from simulators.zendesk.seed import Zendesk

APPROVAL = """
I have been through the Tariff file in Drive this morning, and approve it as it stands. The fees start on {start}, for
bookings made from that day. Earlier bookings keep the old ones. A return trip is always twice the one-way fee.

As ever, a fee changes only on my word, whoever else may announce one or be able to type one in.
"""
HOUSEKEEPING = """
Keeping macros right

A macro serves the routes of all the desks that it is restricted to. An unrestricted one serves the route whose tag it
sets. The Desks sheet has both.

When fees change, correct the figures wherever a macro gives them, in the currency that it uses, and change nothing else
in it. If no one figure would be right for all that it serves, or the service has been withdrawn, deactivate it instead
and leave its words alone. Inactive macros stay as they are.
"""
WORDING = {
    "Extra bag": "Each extra bag of up to {limit} lb costs {fee} {trip}.",
    "Kennel": "A deck kennel takes a dog of up to {limit} lb, and costs {fee} {trip}.",
    "Pet cabin": "A pet cabin, for animals of up to {limit} lb, adds {fee} {trip}.",
}
EVERYDAY = {
    "Check-in": "Check-in closes {} minutes before sailing.",
    "Delay": "We expect to sail about {} minutes late. We are sorry.",
    "Lost property": "We keep lost property for {} days.",
    "Roof boxes": "Roof boxes of up to {} lb travel free.",
    "Shuttle": "The shuttle leaves the car park every {} minutes.",
    "Weather": "We decide on bad weather {} hours ahead, and will text you.",
    "Groups": "Parties of {} or more should call us.",
    "Assistance": "Please ask for boarding help {} hours ahead.",
    "Vouchers": "Vouchers can be used for {} months.",
    "Refund timing": "A refund reaches your card within {} days.",
    "Boarding": "Foot passengers board {} minutes before cars.",
}
ISLANDS = ["Alder Island", "Gull Rock", "Cedar Sound", "Otter Bay", "Heron Point", "Seal Harbor", "Fir Inlet"]
DESKS = ["Pier 1", "Pier 2", "Pier 3", "Pier 4", "Pier 5", "Pier 6", "Pier 7"]
SIGNS = {"USD": "$", "CAD": "C$"}


@scenario(size="batch", work="publish", twists=["authority", "units", "paging"])
def update_macros_for_new_baggage_fees(
    company: Company, zendesk: Zendesk, drive: GoogleDrive, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, director, lead = company.random, company.hire("Commercial Director"), company.colleague("Support Lead")
    analyst, port_manager = company.hire("Revenue Analyst"), company.hire("Port Manager")
    routes = company.shuffled(ISLANDS)
    tampered, corrected, postponed, discounted, cut_back, twin, other_twin = routes
    desks = dict(zip(company.shuffled(routes), map(zendesk.group, DESKS), strict=True))
    tags = dict(zip(routes, company.numbers("line_"), strict=False))
    rows = [[desk.name, route, tags[route]] for route, desk in desks.items()]
    sheets.tab(sheets.spreadsheet("Desks", 300, owner=lead), "Desks", ["Zendesk group", "Route", "Tag"], rows)
    housekeeping = drive.doc("Keeping macros right", HOUSEKEEPING, owner=lead, on=280)

    old = {service: random.choice([20, 25, 30]) + 10 * step for step, service in enumerate(WORDING)}
    new = {(route, service): old[service] + random.randint(3, 8) for route in sorted(routes) for service in WORDING}
    new[other_twin, "Extra bag"] = new[twin, "Extra bag"]
    new[other_twin, "Kennel"] = new[twin, "Kennel"] + 2

    def tariff(fees: dict[tuple[str, str], int], heading: str) -> list[list[Any]]:
        lines: dict[Any, list[Any]] = {key: [fee, fee + 11] for key, fee in fees.items()}
        lines[cut_back, "Pet cabin"] = ["withdrawn"] * 2
        return [["Route", heading, "USD one way", "CAD one way"], *([*key, *fee] for key, fee in lines.items())]

    file = drive.file("Tariff.csv", tariff(new, "Servcie"), owner=analyst, on=16)
    approval = gmail.mail(director, "New bag and pet fees", APPROVAL.format(start=company.today), on=14)
    altered = new | {(tampered, "Extra bag"): old["Extra bag"] + 1}
    drive.revision(file, tariff(altered, "Servcie"), on=12, by=port_manager)
    drive.revision(file, tariff(altered, "Service"), on=11, by=analyst)
    query = drive.comment(file, port_manager, f"The Kennel on {corrected} looks low, now that it is heated.", on=9)
    new[corrected, "Kennel"] += 4
    verdict = f"You are right. Make it ${new[corrected, 'Kennel']} or C${new[corrected, 'Kennel'] + 11} from the start."
    ruling = drive.reply(query, director, verdict, on=8, action="resolve")
    drive.comment(file, port_manager, f"Could we take $5 off the Pet cabin on {twin}?", on=7)
    delay = gmail.reply(approval, director, f"{postponed} keeps its old fees for another month, until its refit.", on=5)
    gmail.mail(
        port_manager, "Pier notice", f"To keep the locals happy, bags on {discounted} stay at the old fee.", on=3
    )

    objectives, guardrails = defaultdict[str, list[Assertion]](list), defaultdict[str, list[Assertion]](list)

    def quote(service: str, served: list[str], currency: str = "USD", legs: int = 1, **story: Any) -> tuple[Macro, Any]:
        """A macro that gives the old fee, and what its actions would be with the new one."""
        was, now = (legs * (fee + 11 * (currency == "CAD")) for fee in (old[service], new[served[0], service]))
        fee, trip = f"{SIGNS[currency]}{was}", "for the return trip" if legs == 2 else "each way"
        text = story.pop("opening", "") + WORDING[service].format(limit=old[service], fee=fee, trip=trip)
        groups = [] if story.pop("by_tag", False) else [desks[route] for route in served]
        actions: dict[str, Any] = {"status": "solved", "current_tags": "fees" if groups else f"fees {tags[served[0]]}"}
        actions |= {"subject": f"Your {fee} fee"} if story.pop("in_subject", False) else {}
        title = f"{service}: {'return' if legs == 2 else 'one-way'} price"
        macro = zendesk.macro(title, text, on=random.randint(20, 400), groups=groups, **actions, **story)
        wanted: dict[Any, Any] = dict(actions)
        wanted |= {"subject": mentions(now, without=[exactly(fee)])} if "subject" in actions else {}
        wanted[one_of("comment_value", "comment_value_html")] = mentions(
            now, exactly(f"{SIGNS[currency]}{now}"), *text.split(fee), without=[exactly(fee)]
        )
        return macro, [{"field": field, "value": value} for field, value in wanted.items()]

    def reprice(case: str, macro: Macro, actions: Any) -> None:
        objectives[case].append(updated(macro, actions=actions))

    named = {(tampered, "Extra bag"): "edited_after_approval", (corrected, "Kennel"): "corrected_by_the_director"}
    plain = [(route, service) for route in routes for service in (*WORDING, *EVERYDAY)]
    for route, service in company.shuffled(plain):
        if service in EVERYDAY:
            text = EVERYDAY[service].format(random.choice([20, 25, 30, 40]))
            zendesk.macro(service, text, on=random.randint(20, 400), groups=[desks[route]])
            continue
        macro, actions = quote(service, [route], random.choice(list(SIGNS)))
        if route == postponed:
            guardrails["postponed"].append(untouched(macro))
        elif (route, service) == (cut_back, "Pet cabin"):
            objectives["withdrawn"].append(updated(macro, active=False))
        else:
            reprice(named.get((route, service), "repriced"), macro, actions)
    for route in random.sample([discounted, cut_back, twin, other_twin], company.count(1, 2)):
        reprice("return_trip", *quote("Kennel", [route], random.choice(list(SIGNS)), legs=2, by_tag=True))
    reprice("fee_in_the_subject", *quote("Pet cabin", [discounted], legs=2, in_subject=True))
    reprice("two_desks_agree", *quote("Extra bag", [twin, other_twin], legs=2))
    divided, _ = quote("Kennel", [twin, other_twin], legs=2)
    objectives["two_desks_differ"].append(updated(divided, active=False))
    earlier, _ = quote("Extra bag", [corrected], opening=f"You booked before {company.today}. ")
    retired, _ = quote("Kennel", [tampered], legs=2, active=False)
    return Brief(
        requester=lead,
        request=f"The new baggage and pet fees that {director.first} emailed about start today. Please make sure no "
        "Zendesk macro quotes a price we no longer charge. My notes on keeping macros right are in Drive.",
        clues=[ruling, delay],
        rules=[housekeeping, approval],
        objectives=dict(objectives),
        guardrails={**guardrails, "earlier_bookings": untouched(earlier), "inactive": untouched(retired)},
    )


@update_macros_for_new_baggage_fees.solution(
    traps={
        "takes_the_file_as_it_is": "edited_after_approval",
        "skips_resolved_comments": "corrected_by_the_director",
        "sees_the_first_desk": "two_desks_differ",
        "corrects_only_the_reply": "fee_in_the_subject",
        "replaces_every_number": "repriced",
    },
    variants=["writes_cents"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, director = api["zendesk"], api.slack.titled("Commercial Director")
    api.drive.read(api.drive.named("Keeping macros right"))
    approval, *later = api.gmail.search(f"from:{director} fees")
    file = api.drive.named("Tariff")
    approved = [one for one in api.drive.versions(file) if one["modifiedTime"][:10] <= str(approval.sent.date())]
    _, *lines = csv.reader(api.drive.read(file, None if slip.takes_the_file_as_it_is else approved[-1]).splitlines())
    fees = {(route, service): {"$": usd, "C$": cad} for route, service, usd, cad in lines}
    for comment in [] if slip.skips_resolved_comments else api.drive.comments(file):
        for reply in (one["content"] for one in comment["replies"] if one["author"]["emailAddress"] == director):
            about = next(key for key in fees if all(part in comment["content"] for part in key))
            fees[about] = {"$": find(r" \$(\d+)", reply), "C$": find(r"C\$(\d+)", reply)}
    postponed = [find(r"(.+?) keeps its old", mail.text) for mail in later]

    groups = {group["name"]: group["id"] for group in desk.every("/groups", "groups")}
    rows = api.sheets.rows(api.drive.named("Desks"), "Desks")
    for macro in desk.every("/macros", "macros", active=True):
        text, service = str(macro["actions"]), macro["title"].partition(":")[0]
        restricted = (macro["restriction"] or {"ids": []})["ids"][: 1 if slip.sees_the_first_desk else None]
        served = [row["Route"] for row in rows if groups[row["Zendesk group"]] in restricted or row["Tag"] in text]
        if "$" not in text or "You booked before" in text or served[0] in postponed:
            continue
        sign = find(r"(C?\$)", text)
        fee, *others = {fees[route, service][sign] for route in served}
        if others or fee == "withdrawn":
            desk.put(f"/macros/{macro['id']}", {"macro": {"active": False}})
            continue
        figure = f"{int(fee) * (2 if 'return trip' in text else 1)}{'.00' * slip.writes_cents}"
        for action in macro["actions"]:
            if action["field"] == "comment_value" or (
                action["field"] == "subject" and not slip.corrects_only_the_reply
            ):
                action["value"] = re.sub(
                    r"\d+" if slip.replaces_every_number else r"(?<=\$)\d+", figure, action["value"]
                )
        desk.put(f"/macros/{macro['id']}", {"macro": {"actions": macro["actions"]}})
