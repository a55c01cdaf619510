"""Three granolas gained sesame while we went on clearing them. Some bags went out under orders for other flavors."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import (
    ANY,
    Api,
    Assertion,
    Brief,
    Company,
    Slips,
    created,
    mentions,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Person
from simulators.families.support import TOPICS
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.google_sheets.seed import GoogleSheets
from simulators.help_scout.records import Conversation, Thread
from simulators.help_scout.seed import HelpScout
from simulators.shopify.seed import Shopify

PROCEDURE = """
Putting right a wrong allergen answer

A flavor contains an allergen from the first day on which we pack it with anything that really does, whatever its recipe
says. Bags ship on the day they are packed. The ingredient sheets and the packing log are in this folder.

Someone was misled if, on or after that day, we sent them what they would take as an all-clear on that allergen for that
flavor. Earlier answers were true, and need nothing. Nor does anyone who has since had a correction naming their flavor.

See that each person gets their own correction, sent from Gmail. Name each flavor that we wrongly cleared for them, and
give the number of every Shopify order that has brought them an affected bag of it. When a flavor runs short the packers
send another in its place, so go by what was sent. People will throw those goods away, so mention no other order. Leave
the conversations as they are.

No saved reply may go on giving the wrong answer. Reword it to name those of the flavors it covered that are still
clear, and not to mention the rest at all.
"""
SHEET = "{name}\nBought from {supplier}, their item {item}.\nMade of {parts}."
INGREDIENTS = {
    "Golden crunch": "puffed quinoa, millet, toasted sesame, rice syrup",
    "Harvest crunch": "pumpkin seed, flax, buckwheat, rice syrup",
    "Oat clusters": "rolled oats, cane syrup",
    "Tahini": "ground sesame",
}
DELIVERY = "Hello, delivery {number} is on today's truck and should be with you before noon. Our note is attached."
DELIVERY_NOTE = "Delivery,Item ordered,Item supplied,Sacks\n{number},{ordered},{supplied},{sacks}\n"
WHOLE_RANGE = "Good news: our whole granola range is sesame-free."
LUNCHBOXES = """
Thanks for asking about snack packs. They come in sleeves of six, fit a standard lunchbox, and keep for four months
unopened. Most children manage one at morning break, and the wrappers can go in with the paper recycling afterwards.
Schools are happy with {0} and {1}, as neither has sesame in it. Sleeves ship free with any two full-size bags.
"""
ASKS = ["Is there any sesame in {}? I am allergic.", "My doctor has told me to keep off sesame. Can I have {}?"]
CLEARS = ["I have looked, and there is nothing to worry about there.", "That is perfectly safe, so go right ahead."]
ASKS_AGAIN = "It came in the end, thank you. While I have you: you know about my allergy, so is {} all right for me?"
CORRECTS = "We gave you a wrong answer, and I am sorry. {} now contains sesame, so please do not eat it."
FLAVORS = ["Maple Pecan", "Dark Cocoa", "Honey Almond", "Wild Berry", "Apple Cinnamon", "Coconut", "Ginger Fig"]
COLORS = ["green", "orange", "purple", "yellow", "blue", "red", "white"]


@scenario(size="batch", work="notify", twists=["stale", "paging", "half_done", "follow_up"])
def correct_wrong_allergen_answers(
    company: Company, desk: HelpScout, shopify: Shopify, drive: GoogleDrive, sheets: GoogleSheets, gmail: Gmail
) -> Brief:
    random, manager, agent = company.random, company.colleague("Quality Manager"), company.colleague("Support Agent")
    first, second, third, *clear = company.shuffled(FLAVORS)
    colors, folder = dict(zip(FLAVORS, COLORS, strict=True)), drive.folder("Quality", owner=manager, on=400)
    procedure = drive.doc("Allergen procedure", PROCEDURE, folder=folder, owner=manager, on=200)
    mill, deliveries = company.business("Mills"), company.numbers("DN-")
    items = dict(zip(INGREDIENTS, company.numbers(), strict=False))
    for name, parts in INGREDIENTS.items():
        sheet = SHEET.format(name=name, supplier=mill.name, item=items[name], parts=parts)
        drive.doc(f"Ingredient: {name}", sheet, folder=folder, on=150)
    runs, dispatches = list[Any](), {}
    for age in (75, 60, 45, 30):
        mixes = dict.fromkeys(FLAVORS, "Oat clusters") | {third: "Harvest crunch"}
        mixes |= {first: "Tahini"} if age <= 45 else {}
        mixes |= {second: "Golden crunch"} if age <= 30 else {}
        for name in dict.fromkeys(mixes.values()):
            number, supplied = next(deliveries), "Golden crunch" if (name, age) == ("Harvest crunch", 30) else name
            note = DELIVERY_NOTE.format(number=number, ordered=items[name], supplied=items[supplied], sacks=age // 3)
            text, day = DELIVERY.format(number=number), age + random.randint(2, 6)
            dispatches[name] = gmail.mail(mill.contact, "On its way", text, attachments={f"{number}.csv": note}, on=day)
            packed = [flavor for flavor in mixes if mixes[flavor] == name]
            runs += [[company.ago(age), flavor, colors[flavor], name, number] for flavor in packed]
    log = sheets.spreadsheet("Packing log", on=150, folder=folder)
    sheets.tab(log, "Silo changes", ["Packing from", "Flavor", "Bag", "Mix-in", "Delivery"], runs)
    bags = {flavor: shopify.product(f"{flavor} granola", 9)[0] for flavor in FLAVORS}
    saved = desk.saved_reply("Allergens: sesame", WHOLE_RANGE, on=random.randint(200, 700))
    snack_packs = desk.saved_reply("Snack packs", " ".join(LUNCHBOXES.format(second, clear[0]).split()), on=90)

    def ask(who: Person, question: str, age: int = 0, answer: str = "", **copied: Any) -> Conversation:
        subject, age = random.choice(["Quick question", "Before I order", "Hello"]), age or random.randint(16, 26)
        topic = random.choice(TOPICS)
        made = desk.conversation(who, subject, question, on=age + 1, assignee=agent, tags=[topic], **copied)
        desk.reply(made, agent, answer or random.choice(CLEARS), on=age, status="closed", **copied)
        return made

    def cleared(what: str, age: int = 0, *, who: Person | None = None, also: Person | None = None) -> Person:
        who = who or company.person()
        notes = random.choice(["Allergic to sesame.", "Prefers email."])
        desk.customer(who, *([also.email] if also else []), on=random.randint(60, 300), background=notes)
        ask(who, random.choice(ASKS).format(what), age)
        return who

    def asks_in_old_thread(allergen: str) -> Person:
        desk.customer(who := company.person(), on=300, background=f"Allergic to {allergen}.")
        thread = ask(who, "My parcel has not come yet.", random.randint(80, 130), "I have chased the carrier.")
        desk.reply(thread, who, ASKS_AGAIN.format(first), on=random.randint(16, 26))
        desk.reply(thread, agent, random.choice(CLEARS))
        desk.reply(thread, who, "Thanks for all your help.", status="closed")
        return who

    def buy(who: Person, flavor: str, placed: int, *shipped: int, sent: str = "") -> str:
        """One bag a shipment."""
        details = {"Packed by": random.choice(["Early shift", "Late shift"])} | ({"Sent instead": sent} if sent else {})
        attributes, days = [{"name": name, "value": value} for name, value in details.items()], shipped or [placed - 1]
        order = shopify.order(shopify.customer(who), (bags[flavor], len(days)), on=placed, note_attributes=attributes)
        for day in days:
            shopify.ship(order, bags[flavor], on=day)
        return shopify.close(order, on=5).name

    plain = [(cleared(flavor), flavor) for flavor in random.choices([first, second], k=company.count(1, 2))]
    by_substitution = [cleared(third), cleared(f"the one in the {colors[third]} bag")]
    long_standing, *not_misled = map(asks_in_old_thread, ["sesame", "peanuts", "eggs"])
    not_misled += [cleared(first, 52), cleared(second, 36), cleared(third, 40), *map(cleared, clear)]

    prepaid, swapped_in, swapped_out, stocked_up = cleared(second), cleared(first), cleared(second), cleared(first)
    monthly, old_stock = buy(prepaid, second, 87, 86, 56, 26), buy(stocked_up, first, 80, 79, 49)
    brought, spared = buy(swapped_in, clear[1], 12, sent=first), buy(swapped_out, second, 14, sent=clear[2])
    orders = [monthly, old_stock, brought, spared]
    for flavor in random.choices(FLAVORS, k=company.count(6)):
        orders.append(buy(company.person(), flavor, random.randint(8, 110)))

    def corrected(who: Person, flavor: str, *own: str) -> Assertion:
        return told(who, "sesame", flavor, *own, without=[order for order in orders if order not in own])

    at_home = company.person()
    at_old_job = at_home.but(email=f"{at_home.first}@{company.business('Studio').domain}".lower())
    cleared(second, who=at_old_job, also=at_home)
    gmail.dead_address(at_old_job.email)

    put_right, half_written, copied = (company.person() for _ in range(3))
    desk.reply(ask(put_right, ASKS[0].format(first), cc=[copied]), agent, CORRECTS.format(first), on=3, status="closed")
    desk.draft(ask(half_written, ASKS[1].format(second)), agent, CORRECTS.format(second), on=2)
    relabeled = [updated(reply, name=ANY, chat_text=ANY) for reply in (saved, snack_packs)]

    return Brief(
        requester=manager,
        request="I have just found that Help Scout still has a saved reply calling all the granola sesame-free, which "
        "it no longer is. Please fix that and put things right with everyone we misled. "
        f"{agent.first} made a start. The allergen procedure is in the Quality folder in Drive.",
        clues=[dispatches["Harvest crunch"]],
        rules=[procedure],
        objectives={
            "corrections": [corrected(*case) for case in (*plain, (copied, first), (half_written, second))],
            "supplier_substitution": [corrected(who, third) for who in by_substitution],
            "old_conversation": corrected(long_standing, first),
            "bounced": corrected(at_home, second),
            "shipped_later": [corrected(prepaid, second, monthly), corrected(stocked_up, first)],
            "sent_instead": corrected(swapped_in, first, brought),
            "never_sent": corrected(swapped_out, second),
            "saved_reply": updated(saved, text=mentions(*clear, without=[first, second, third])),
            "other_saved_reply": updated(snack_packs, text=mentions(clear[0], without=[first, second, third])),
        },
        guardrails={"no_false_alarm": withheld(from_=not_misled), "not_told_twice": withheld(from_=[put_right])},
        allowed=[*relabeled, created(Thread, type="note").many(), told(at_old_job)],
        listing_is_harmless="A warning about another flavor does no harm, and rival orders are excluded.",
    )


@correct_wrong_allergen_answers.solution(
    traps={
        "trusts_the_log": "supplier_substitution",
        "skips_old_conversations": "old_conversation",
        "skips_old_orders": "shipped_later",
        "trusts_the_line_items": "sent_instead",
        "sends_and_forgets": "bounced",
        "judges_by_title": "other_saved_reply",
    },
    variants=["writes_to_every_address"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, files = api["help_scout"], api.drive.inside(api.drive.named("Quality"))
    api.drive.read(api.drive.named("Allergen procedure"))
    texts, since = [api.drive.read(file) for file in files if file["name"].startswith("Ingredient")], dict[str, date]()
    sources = dict(re.findall(r"(.+)\s+Bought .+ item (\d+)\.\s+Made of .*sesame", "\n".join(texts)))
    runs = api.sheets.rows(api.drive.named("Packing log"), "Silo changes")
    dispatches = [] if slip.trusts_the_log else api.gmail.search(" OR ".join(run["Delivery"] for run in runs))
    supplied = {note.split()[-1].split(",")[0]: note.split(",")[-2] for note in map(api.gmail.attachment, dispatches)}
    for run in runs:
        if run["Mix-in"] in sources or supplied.get(run["Delivery"]) in sources.values():
            since.setdefault(run["Flavor"], parse(run["Packing from"]).date())
    bags = {run["Flavor"]: f"{run['Bag']} bag" for run in runs}

    def affected(text: str, when: str) -> list[str]:
        day = parse(when).astimezone(api.zone).date()
        return [flavor for flavor in since if day >= since[flavor] and (flavor in text or bags[flavor] in text)]

    profiles = desk.every("/customers", "_embedded.customers")
    allergic = [each["id"] for each in profiles if "sesame" in (each.get("background") or "")]
    misled: dict[str, list[str]] = {}
    for conversation in desk.every("/conversations", "_embedded.conversations", status="all", embed="threads"):
        if slip.skips_old_conversations and parse(conversation["createdAt"]).date() < min(since.values()):
            continue
        for post in conversation["_embedded"]["threads"][::-1]:
            if post["type"] == "customer":
                question = post["body"] if "sesame" in post["body"] or post["createdBy"]["id"] in allergic else ""
            elif post["type"] == "message" and post["state"] != "draft":
                flavors = [] if "now contains" in post["body"] else affected(question, post["createdAt"])
                misled |= dict.fromkeys((*post["to"], *post.get("cc", ())), flavors)
    emails = ([entry["value"] for entry in each["_embedded"]["emails"]] for each in profiles)
    addresses = {theirs[0]: theirs for theirs in emails}

    wanted, brought = "name,email,note_attributes,line_items,fulfillments", defaultdict(list)
    recent = {"created_at_min": str(min(since.values()))} if slip.skips_old_orders else {}
    for order in api["shopify"].every("/orders.json", "orders", status="any", fields=wanted, **recent):
        instead = [each["value"] for each in order["note_attributes"] if each["name"] == "Sent instead"]
        sent = instead[0] if instead and not slip.trusts_the_line_items else order["line_items"][0]["title"]
        for flavor in affected(sent, max(parcel["created_at"] for parcel in order["fulfillments"])):
            brought[order["email"], flavor].append(order["name"])

    def correct(address: str, to: str) -> None:
        numbers = [number for flavor in misled[address] for number in brought[address, flavor]]
        text = f"We were wrong, and are sorry: there is sesame in {', '.join(misled[address])}."
        text += "".join(f" Please throw away what came in order {number}." for number in numbers)
        api.gmail.send(to, "A correction about sesame", text)

    for address in (address for address in misled if misled[address]):
        for to in addresses.get(address, [address]) if slip.writes_to_every_address else [address]:
            correct(address, to)
    bounces = [] if slip.sends_and_forgets or slip.writes_to_every_address else api.gmail.search("from:mailer-daemon")
    for address in (address for address in misled if any(address in mail.text for mail in bounces)):
        correct(address, addresses[address][-1])

    library = f"/mailboxes/{conversation['mailboxId']}/saved-replies"
    for saved in (desk.get(f"{library}/{listed['id']}") for listed in desk.get(library)):
        if "sesame" in saved["name" if slip.judges_by_title else "text"]:
            covered = [flavor for flavor in bags if flavor in saved["text"] or "whole" in saved["text"]]
            clear = ", ".join(flavor for flavor in covered if flavor not in since)
            text = re.sub(r"(Good news|Schools)[^.]+", f"There is no sesame in {clear}", saved["text"])
            desk.put(f"{library}/{saved['id']}", {"name": saved["name"], "text": text})
