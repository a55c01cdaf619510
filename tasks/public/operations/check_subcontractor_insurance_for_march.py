"""Every solar subcontractor has a certificate on file. Fewer have the cover that it seems to show."""

import json
import re
from collections import defaultdict
from datetime import date, timedelta
from typing import Any, NamedTuple

from automationbench.authoring import (
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    dollars,
    find,
    scenario,
    told,
    untouched,
    updated,
)
from simulators.core import Business, Person, Record
from simulators.docusign.seed import DocuSign
from simulators.gmail.seed import Gmail
from simulators.google_drive.records import File
from simulators.google_drive.seed import GoogleDrive
from simulators.monday.records import Item
from simulators.monday.seed import Columns, Monday

RULES = """
Monthly insurance check

Check each firm on the Subcontractors board that has any day on site in the month. First day and Last day span only its
main works, and other visits count too. Set Insurance to Cleared, or to Hold with the first Code that applies:

INS-1 The certificate names some other entity than the one that signed our subcontract.
INS-2 A limit is below the subcontract's. Umbrella cover adds to general liability, and to nothing else.
INS-3 Cover does not run from the firm's first day on site to its last. Policies that follow without a gap count as one.
INS-4 We are not an additional insured.
INS-5 There is no workers' compensation, and no exemption form signed by the owner personally.

A certificate counts as its broker last issued it, whatever anyone else has done to our copy. It is only evidence:
what an insurer has told us since governs.

Email the current broker of each firm on hold, giving that firm's name and its code. If the mail cannot be delivered,
send the same to the firm's owner.
"""
SUBCONTRACT = "Subcontract with {0.name}, whose owner is {0.contact.name}. General liability: ${1:,}. Motor: $500,000."
CERTIFICATE = """
Certificate of insurance issued by {broker.name}, {broker.email}.
Insured: {insured}. Policy {policy}, in force from {first} to {last}, both included.
General liability: ${general:,}. Umbrella: ${umbrella:,}. Motor: ${motor:,}. Workers' compensation: {workers}.
Additional insured: {us}.
"""
CANCELLED = "Policy {} is cancelled for non-payment, with effect from {}."
VERIFIED = "Rang the insurer to verify this. {}"
NEW_BROKER = "They have moved their insurance account, with the same policies, to a new broker: {}"
LIMITS = {"Electrical": 2_000_000, "Piling": 2_000_000, "Fencing": 1_000_000, "Groundworks": 1_000_000}
CODES = [f"INS-{n}" for n in range(1, 6)]


class Firm(NamedTuple):
    business: Business
    broker: Person
    item: Item
    certificate: File
    terms: dict[str, Any]


@scenario(size="batch", work="audit", twists=["identity", "absence", "stale"], today=lambda day: day.month == 2)
def check_subcontractor_insurance_for_march(
    company: Company, monday: Monday, drive: GoogleDrive, gmail: Gmail, docusign: DocuSign
) -> Brief:
    random, manager, policies = company.random, company.hire("Construction Manager"), company.numbers("GL-")
    folder, objectives = drive.folder("Subcontractor insurance", on=500), defaultdict[str, list[Assertion]](list)
    rules = drive.doc("Monthly insurance check", RULES, folder=folder, owner=manager, on=300)
    columns: Columns = {"Owner": "text", "First day": "date", "Last day": "date"}
    board = monday.board("Subcontractors", {**columns, "Insurance": ["Unchecked", "Cleared", "Hold"], "Code": CODES})

    def march(day: int) -> date:
        return date(company.today.year, 3, 1) + timedelta(day - 1)

    def engage(trade: str = "", starts: int = 0, **stated: Any) -> Firm:
        """Its certificate is sound, but for what is `stated`."""
        business = company.business(trade := trade or random.choice(list(LIMITS)))
        broker, age = company.business("Brokers").contact, random.randint(40, 90)
        text = SUBCONTRACT.format(business, LIMITS[trade])
        docusign.envelope(f"Subcontract: {business.name}", business.contact, status="completed", text=text, on=age + 9)
        first = march(starts or random.randint(2, 8))
        days: dict[str, Any] = {"first_day": first, "last_day": first + timedelta(random.randint(14, 17))}
        item = monday.item(board, business.name, on=age, owner=business.contact.email, insurance="Unchecked", **days)
        monday.subitem(item, "Site induction", date0=first)
        terms = {"broker": broker, "insured": business.name, "policy": next(policies), "us": company.name}
        terms |= {"first": company.ago(age + 20), "last": march(random.randint(90, 200)), "workers": "statutory"}
        terms |= {"general": LIMITS[trade], "umbrella": 0, "motor": 500_000, **stated}
        name, text = f"{business.name} certificate.pdf", CERTIFICATE.format(**terms)
        return Firm(business, broker, item, drive.file(name, text, folder=folder, owner=broker, on=age), terms)

    def clear(case: str, firm: Firm) -> Firm:
        objectives[case].append(updated(firm.item, values={"insurance": "Cleared"}))
        return firm

    held: dict[str, tuple[Firm, str]] = {}

    def hold(case: str, code: int, firm: Firm) -> Firm:
        held[case] = firm, CODES[code - 1]
        objectives[case].append(updated(firm.item, values={"insurance": "Hold", "code": CODES[code - 1]}))
        return firm

    def exempt(firm: Firm, signer: Person) -> None:
        subject = f"Workers' compensation exemption: {firm.business.name}"
        form = docusign.envelope(subject, firm.business.contact, text="The business employs nobody on site.", on=30)
        if signer != firm.business.contact:
            docusign.reassign(form, firm.business.contact, signer, on=28)
        docusign.sign(form, signer, on=27)

    outside = engage(starts=45, last=march(10))
    topped_up = clear("umbrella", engage("Piling", general=1_000_000, umbrella=random.choice([1, 2]) * 1_000_000))
    drive.comment(topped_up.certificate, manager, VERIFIED.format("All is in order."), on=20)
    motor = hold("motor_short", 2, engage(motor=random.randrange(200_000, 400_000, 50_000), umbrella=2_000_000))
    gmail.dead_address(motor.broker.email)
    renewed = clear("renewed", engage(last=march(12)))
    renewal = CERTIFICATE.format(**renewed.terms | {"first": march(13), "last": march(377), "policy": next(policies)})
    drive.file(f"{renewed.business.name} renewal.pdf", renewal, folder=folder, owner=renewed.broker, on=6)
    cancelled, insurer = hold("cancelled", 3, engage()), company.business("Mutual").contact
    notice = CANCELLED.format(cancelled.terms["policy"], march(11))
    clues: list[Record] = [gmail.mail(insurer, "Notice of cancellation", notice, on=9)]
    sibling, new_broker = hold("other_entity", 1, engage()), company.business("Brokers").contact
    reissued = CERTIFICATE.format(
        **sibling.terms | {"insured": company.business("Holdings", like=sibling.business).name}
    )
    drive.revision(sibling.certificate, reissued, by=sibling.broker, on=35)
    clues.append(monday.update(sibling.item, manager, NEW_BROKER.format(new_broker.email), on=12))
    monday.update(renewed.item, manager, "They need the north gate unlocked by seven.", on=5)
    returning, early = hold("return_visit", 3, engage(last=march(27))), clear("early_visit", engage(starts=38))
    clues.append(monday.subitem(returning.item, "Back on site for commissioning", date0=march(30)))
    monday.subitem(early.item, "Trial pits on site", date0=march(random.randint(20, 27)))
    unendorsed = hold("never_endorsed", 4, engage())
    finding = VERIFIED.format("They never agreed to add us to the policy, and will not.")
    clues.append(drive.comment(unendorsed.certificate, manager, finding, on=15))
    altered = hold("altered_copy", 2, engage("Electrical", general=1_000_000))
    corrected = clear("reissued", engage("Electrical", general=1_000_000))
    for firm, editor in ((altered, altered.business.contact), (corrected, corrected.broker)):
        drive.revision(firm.certificate, CERTIFICATE.format(**firm.terms | {"general": 2_000_000}), by=editor, on=25)
    sole, delegated = clear("exempt", engage(workers="none")), hold("signed_by_another", 5, engage(workers="none"))
    exempt(sole, sole.business.contact)
    exempt(delegated, company.person(delegated.business, "Bookkeeper"))
    hold("no_exemption", 5, engage(workers="none"))
    for _ in range(company.count(2)):
        clear("covered", engage())

    for case, (firm, code) in held.items():
        to = {"motor_short": firm.business.contact, "other_entity": new_broker}.get(case, firm.broker)
        others = [other.business.name for other, _ in held.values() if other != firm]
        name = {"motor_short": "bounced_request", "other_entity": "new_broker"}.get(case, "requests")
        copies = [firm.business.contact, *[firm.broker] * (firm == motor)]
        objectives[name].append(told(to, firm.business.name, code, without=others, cc=copies))
    return Brief(
        requester=manager,
        request="Check insurance for every subcontractor due on our solar sites in March. Hold those who are not "
        "covered and ask their brokers for what is missing. The rules are filed with the certificates in Drive.",
        clues=clues,
        rules=[rules],
        objectives=dict(objectives),
        guardrails={"not_due": untouched(outside.item)},
        allowed=[
            told(motor.broker).many(),
            *(told(firm.business.contact).many() for firm, _ in held.values() if firm != motor),
        ],
    )


@check_subcontractor_insurance_for_march.solution(
    traps={
        "skips_the_subitems": "return_visit",
        "skips_the_comments": "never_endorsed",
        "trusts_the_copy": "altered_copy",
        "takes_any_signature": "signed_by_another",
        "skips_the_updates": "new_broker",
        "misses_the_bounce": "bounced_request",
    },
    variants=["copies_the_owner"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    def ask(query: str) -> Any:
        return api["monday"].post("", {"query": query})["data"]

    folder = api.drive.find("name = 'Subcontractor insurance'")[0]
    fields = "nextPageToken,files(id,name,mimeType,owners(emailAddress),lastModifyingUser(emailAddress))"
    files, envelopes = api.drive.find(f"'{folder['id']}' in parents", fields=fields), api.docusign.envelopes()
    api.drive.read(next(file for file in files if file["name"].startswith("Monthly")))
    notices = " ".join(mail.text for mail in api.gmail.search("subject:cancellation"))
    cancelled = dict(re.findall(r"Policy (\S+) is cancelled.+?from ([\d-]+)", notices))
    board = next(one["id"] for one in ask("{ boards { id name } }")["boards"] if one["name"] == "Subcontractors")
    dates = 'subitems { id name column_values(ids: ["date0"]) { text } }'
    parts = f"id name column_values {{ id text }} {dates} updates {{ text_body }}"
    (page,) = ask(f"{{ boards(ids: [{board}]) {{ items_page(limit: 100) {{ items {{ {parts} }} }} }} }}")["boards"]

    def as_issued(file: Any) -> str:
        is_altered = file["lastModifyingUser"] != file["owners"][0] and not slip.trusts_the_copy
        return api.drive.read(file, api.drive.versions(file)[-2] if is_altered else None)

    def is_exempt(name: str, owner: str) -> bool:
        forms = [one for one in envelopes if one["emailSubject"].endswith(f"exemption: {name}")]
        signers = [api.docusign.get(f"/envelopes/{form['envelopeId']}/recipients")["signers"][0] for form in forms]
        return any(
            one["status"] == "completed" and (one["email"] == owner or slip.takes_any_signature) for one in signers
        )

    for item in page["items_page"]["items"]:
        name, cells = item["name"], {cell["id"]: cell["text"] for cell in item["column_values"]}
        visits = [] if slip.skips_the_subitems else [one["column_values"][0]["text"] for one in item["subitems"]]
        days = [cells["first_day"], cells["last_day"], *visits]
        if not any("-03-" in day for day in days):
            continue
        own = sorted((file for file in files if file["name"].startswith(name)), key=lambda file: file["name"])
        paper, *renewals = map(as_issued, own)
        terms = api.docusign.read(next(one for one in envelopes if one["emailSubject"] == f"Subcontract: {name}"))
        ends = cancelled.get(find(r"Policy (\S+),", paper), find(r" to (\S+),", paper))
        for renewal in renewals:
            if date.fromisoformat(find(r"from (\S+)", renewal)) <= date.fromisoformat(ends) + timedelta(1):
                ends = find(r" to (\S+),", renewal)
        general = dollars(paper, "General") + dollars(paper, "Umbrella")
        faults = [
            f"Insured: {name}." not in paper,
            general < dollars(terms, "General") or dollars(paper, "Motor") < dollars(terms, "Motor"),
            ends < max(days),
            not slip.skips_the_comments and "never agreed" in str(api.drive.comments(own[0])),
            "compensation: none" in paper and not is_exempt(name, cells["owner"]),
        ]
        code = next((code for code, applies in zip(CODES, faults, strict=True) if applies), None)
        change = {"insurance": "Hold", "code": code} if code else {"insurance": "Cleared"}
        where = f"board_id: {board}, item_id: {item['id']}, column_values: {json.dumps(json.dumps(change))}"
        ask(f"mutation {{ change_multiple_column_values({where}) {{ id }} }}")
        if code:
            broker = re.findall(r"[\w.-]+@[\w.-]+\w", paper + ("" if slip.skips_the_updates else str(item["updates"])))[
                -1
            ]
            text = f"{name} is on hold with us under {code}. Please send what is missing."
            api.gmail.send(broker, "Insurance", text, cc=[cells["owner"]] * slip.copies_the_owner)
            if api.gmail.search(f"from:mailer-daemon {broker}") and not (
                slip.misses_the_bounce or slip.copies_the_owner
            ):
                api.gmail.send(cells["owner"], "Insurance", text)
