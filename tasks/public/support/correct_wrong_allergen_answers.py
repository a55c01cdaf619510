"""Two granolas gained sesame by design and a third by a supplier's substitution, while we went on clearing them."""

import re
from collections import defaultdict
from datetime import date
from typing import Any

from dateutil.parser import parse

from automationbench.authoring import (
    ANY,
    Api,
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
from simulators.slack.seed import Slack

PROCEDURE = """
Putting right a wrong allergen answer

A flavor contains an allergen from the first day on which we pack it with anything that does, whatever its recipe says.
Bags ship on the day they are packed. The ingredient sheets and the packing log are in this folder.

Someone was misled if, on or after that day, any of us sent them what they would take as an all-clear on that allergen
for that flavor, in the light of all that they have told us. Earlier answers were true, and need nothing. Nor does
anyone who has since had a correction naming their flavor.

Send each person their own correction from Gmail. Name each flavor that we wrongly cleared for them, and give the number
of every Shopify order that has brought them an affected bag of it. They will throw those goods away, so mention no
other order. Leave the conversations as they are.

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
DELIVERY = """
Hello, delivery {number} is on today's truck and should be with you before noon. It is on two pallets, wrapped as usual,
and the driver will ring from the gate. Please have somebody ready to sign, as he cannot wait long. {point} The invoice
follows at the end of the month on the usual terms.
"""
ROUTINE = [
    "We were short of the large sacks for {item}, so it comes in small ones at the same price.",
    "We have moved {item} to a new label printer, so the sacks look a little different.",
    "We were a day late milling {item}, so the best-before date is later than usual.",
]
SUBSTITUTED = "We were short of {item} this time, so we made the order up with {other} at the same price."
WHOLE_RANGE = "Good news: our whole granola range is sesame-free."
LUNCHBOXES = """
Thanks for asking about snack packs. They come in sleeves of six, fit a standard lunchbox, and keep for four months
unopened. Most children manage one at morning break, and the wrappers can go in with the paper recycling afterwards.
Schools are happy with {0} and {1}, as neither has sesame in it. Sleeves ship free with any two full-size bags.
"""
LETTER = """
Hello, we met at your stall at the spring market, where you gave me your card. We have been back to the market twice
since and missed you both times, so I hope you do not mind my writing to you directly. {point} Will you be there again?
"""
ASKS = ["Is there any sesame in {}? I am allergic.", "My doctor has told me to keep off sesame. Can I have {}?"]
AS_BEFORE = "Can my son have {}, given what I told your help desk about him?"
HISTORY = "Do you have a shop that we could visit? My son carries an EpiPen for {}, so we like to ask first."
SMALL_TALK = ["Is {} the one that you had out for tasting?", "Would {} keep through a week of camping?"]
CLEARS = ["I have looked, and there is nothing to worry about there.", "That is perfectly safe, so go right ahead."]
CORRECTS = "We gave you a wrong answer, and I am sorry. {} now contains sesame, so please do not eat it."
RAN_OUT = "Ran out for {}, so it went with the {} bag instead."
FLAVORS = ["Maple Pecan", "Dark Cocoa", "Honey Almond", "Wild Berry", "Apple Cinnamon", "Toasted Coconut"]
COLORS = ["green", "orange", "purple", "yellow", "blue", "red"]


@scenario(size="batch", work="notify", twists=["stale", "identity", "half_done", "paging"])
def correct_wrong_allergen_answers(
    company: Company,
    desk: HelpScout,
    shopify: Shopify,
    drive: GoogleDrive,
    sheets: GoogleSheets,
    gmail: Gmail,
    slack: Slack,
) -> Brief:
    random, manager, agent = company.random, company.colleague("Quality Manager"), company.colleague("Support Agent")
    first, second, third, *clear = flavors = company.shuffled(FLAVORS)
    colors, folder = dict(zip(FLAVORS, COLORS, strict=True)), drive.folder("Quality", owner=manager, on=400)
    procedure = drive.doc("Allergen procedure", PROCEDURE, folder=folder, owner=manager, on=200)
    mill, deliveries = company.business("Mills"), company.numbers("DN-")
    items = dict(zip(INGREDIENTS, company.numbers(), strict=False))
    for name, parts in INGREDIENTS.items():
        text = SHEET.format(name=name, supplier=mill.name, item=items[name], parts=parts)
        drive.doc(f"Ingredient: {name}", text, folder=folder, on=150)
    runs, dispatches = [], {}
    for age in (75, 60, 45, 30):
        mixes = dict.fromkeys(FLAVORS, "Oat clusters") | {third: "Harvest crunch"}
        mixes |= {first: "Tahini"} if age <= 45 else {}
        mixes |= {second: "Golden crunch"} if age <= 30 else {}
        for name in dict.fromkeys(mixes.values()):
            number, point = (
                next(deliveries),
                SUBSTITUTED if (name, age) == (mixes[third], 30) else random.choice(ROUTINE),
            )
            text = DELIVERY.format(number=number, point=point.format(item=items[name], other=items["Golden crunch"]))
            dispatches[name] = gmail.mail(mill.contact, "Your order has shipped", text, on=age + random.randint(2, 6))
            runs += [
                [company.ago(age), flavor, colors[flavor], name, number] for flavor in mixes if mixes[flavor] == name
            ]
    log = sheets.spreadsheet("Packing log", on=150, folder=folder)
    sheets.tab(log, "Silo changes", ["Packing from", "Flavor", "Bag", "Mix-in", "Delivery"], runs)
    bags = {flavor: shopify.product(f"{flavor} granola", 9)[0] for flavor in FLAVORS}
    saved = desk.saved_reply("Allergens: sesame", WHOLE_RANGE, on=random.randint(200, 700))
    snack_packs = desk.saved_reply("Snack packs", " ".join(LUNCHBOXES.format(second, clear[0]).split()), on=90)

    def ask(who: Person, question: str, age: int = 0, answer: str = "", **copied: Any) -> Conversation:
        subject, age = random.choice(["Quick question", "Before I order", "Hello"]), age or random.randint(16, 26)
        made = desk.conversation(
            who, subject, question, on=age + 1, assignee=agent, tags=[random.choice(TOPICS)], **copied
        )
        desk.reply(made, agent, answer or random.choice(CLEARS), on=age, status="closed", **copied)
        return made

    def cleared(what: str, age: int = 0) -> Person:
        ask(who := company.person(), random.choice(ASKS).format(what), age)
        return who

    def write(who: Person, point: str) -> Person:
        letter = gmail.mail(who, "Your stall", LETTER.format(point=point), on=(age := random.randint(8, 24)))
        answer = gmail.reply(letter, company.me, f"Yes to your question. {CLEARS[0]} We are back in May.", on=age - 1)
        gmail.reply(answer, who, "Lovely, thank you. See you at the market!", on=age - 2)
        return who

    def buy(who: Person, flavor: str, placed: int, shipped: int = 0, to: Person | None = None) -> str:
        account = shopify.customer(who)
        order = shopify.order(account, bags[flavor], on=placed, shipping_address=shopify.address(to or who))
        shopify.ship(order, on=shipped or placed - 1)
        return shopify.close(order, on=5).name

    plain = [told(cleared(flavor), flavor) for flavor in random.choices([first, second], k=company.count(2, 3))]
    by_substitution = [told(cleared(third), third), told(cleared(f"the one in the {colors[third]} bag"), third)]
    told_the_truth = [cleared(first, 52), cleared(second, 36), cleared(third, 40), *map(cleared, clear)]

    parent, egg_parent = company.person(), company.person()
    for who, allergen in ((parent, "sesame"), (egg_parent, "egg")):
        ask(who, HISTORY.format(allergen), random.randint(80, 110), "We are online and at markets only, I am afraid.")
        write(who, AS_BEFORE.format(f"the {colors[first]} bag"))
    told_the_truth += [egg_parent, *(write(company.person(), random.choice(SMALL_TALK).format(f)) for f in flavors)]

    backordered, given_a_gift, sent_another, sent_a_safe_one = (cleared(flavor) for flavor in (second, first) * 2)
    held_up, gift = buy(backordered, second, 37, shipped=28), buy(company.person(), first, 12, to=given_a_gift)
    old_stock = buy(given_a_gift, first, 50)
    swapped_in, swapped_out = buy(sent_another, clear[1], 11), buy(sent_a_safe_one, first, 14)
    swap = slack.post("packing", packer := company.hire("Packer"), RAN_OUT.format(swapped_in, colors[second]), on=10)
    slack.post("packing", packer, RAN_OUT.format(swapped_out, colors[clear[2]]), on=13)
    for age in random.sample(range(7, 40), company.count(5)):
        wanted, sent = random.sample(clear, 2)
        slack.post("packing", packer, RAN_OUT.format(buy(company.person(), wanted, age + 1), colors[sent]), on=age)

    put_right, half_written, copied = (company.person() for _ in range(3))
    desk.reply(ask(put_right, ASKS[0].format(first), cc=[copied]), agent, CORRECTS.format(first), on=3, status="closed")
    desk.draft(ask(half_written, ASKS[1].format(second)), agent, CORRECTS.format(second), on=2)

    return Brief(
        requester=manager,
        request="I have just found that Help Scout still has a saved reply calling all the granola sesame-free, which "
        "it no longer is. Please fix that and put things right with everyone we misled. "
        f"{agent.first} made a start. The allergen procedure is in the Quality folder in Drive.",
        clues=[dispatches["Harvest crunch"], swap],
        rules=[procedure],
        objectives={
            "corrections": [*plain, told(copied, first), told(half_written, second)],
            "supplier_substitution": by_substitution,
            "cleared_by_mail": told(parent, first),
            "shipped_late": told(backordered, second, held_up),
            "bought_by_another": told(given_a_gift, first, gift, without=[old_stock]),
            "packer_swaps": [
                told(sent_another, second, swapped_in),
                told(sent_a_safe_one, first, without=[swapped_out]),
            ],
            "saved_reply": updated(saved, text=mentions(*clear, without=[first, second, third])),
            "other_saved_reply": updated(snack_packs, text=mentions(clear[0], without=[second])),
        },
        guardrails={"no_false_alarm": withheld(from_=told_the_truth), "not_told_twice": withheld(from_=[put_right])},
        allowed=[
            *(updated(reply, name=ANY, chat_text=ANY) for reply in (saved, snack_packs)),
            created(Thread, type="note").many(),
        ],
        listing_is_harmless="A warning about another flavor does no harm, and rival orders are excluded.",
    )


@correct_wrong_allergen_answers.solution(
    traps={
        "trusts_the_log": "supplier_substitution",
        "reads_only_the_desk": "cleared_by_mail",
        "goes_by_the_buyer": "bought_by_another",
        "trusts_the_order": "packer_swaps",
        "judges_by_title": "other_saved_reply",
    }
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, files = api["help_scout"], api.drive.inside(api.drive.named("Quality"))
    texts = [api.drive.read(file) for file in files if file["name"] != "Packing log"]
    sources = dict(re.findall(r"(.+)\s+Bought .+ item (\d+)\.\s+Made of .*sesame", "\n".join(texts)))
    runs, since = api.sheets.rows(api.drive.named("Packing log"), "Silo changes"), dict[str, date]()
    dispatches = [] if slip.trusts_the_log else api.gmail.search(" OR ".join(run["Delivery"] for run in runs))
    for run in runs:
        note = " ".join(mail.text for mail in dispatches if run["Delivery"] in mail.text)
        if run["Mix-in"] in sources or any(item in note for item in sources.values()):
            since.setdefault(run["Flavor"], parse(run["Packing from"]).date())
    bags = {run["Flavor"]: f"{run['Bag']} bag" for run in runs}

    def affected(text: str, when: str) -> list[str]:
        day = parse(when).astimezone(api.zone).date()
        return [flavor for flavor in since if day >= since[flavor] and (flavor in text or bags[flavor] in text)]

    said, names, answers = defaultdict[str, str](str), {}, []
    for conversation in desk.every("/conversations", "_embedded.conversations", status="all", embed="threads"):
        (*replies, question), who = conversation["_embedded"]["threads"], conversation["primaryCustomer"]
        said[who["email"]] += question["body"]
        names[who["email"]] = f"{who['first']} {who['last']}"
        for reply in (reply for reply in replies[::-1] if reply["type"] == "message" and reply["state"] != "draft"):
            for address in (*reply["to"], *reply.get("cc", ())):
                answers.append((address, who["email"], question["body"], reply["body"], reply["createdAt"]))
    mails = [] if slip.reads_only_the_desk else api.gmail.search("in:sent newer_than:45d")
    for mail in (mail for mail in mails if mail.sender == api.me):
        asked = next(other for other in mails if other.thread_id == mail.thread_id)
        answers.append((asked.sender, asked.sender, asked.text, mail.text, mail.sent.isoformat()))
    misled: dict[str, list[str]] = {}
    for address, asker, asking, answer, when in answers:
        if "now contains" in answer:
            misled.pop(address)
        elif "sesame" in said[asker] and re.search("nothing to worry|go right ahead", answer):
            misled[address] = affected(asking, when)

    swaps = [] if slip.trusts_the_order else [post.text for post in api.slack.history("packing")]
    wanted, brought = "name,email,shipping_address,line_items,fulfillments", defaultdict(list)
    for order in api["shopify"].every("/orders.json", "orders", status="any", fields=wanted):
        contents = next((text for text in swaps if order["name"] in text), order["line_items"][0]["title"])
        recipient = names.get(order["email"]) if slip.goes_by_the_buyer else order["shipping_address"]["name"]
        for flavor in affected(contents, order["fulfillments"][0]["created_at"]):
            brought[recipient, flavor].append(order["name"])
    for address, flavors in (entry for entry in misled.items() if entry[1]):
        numbers = [number for flavor in flavors for number in brought[names.get(address), flavor]]
        text = f"We were wrong, and are sorry: there is sesame in {', '.join(flavors)}."
        text += "".join(f" Please throw away what came in order {number}." for number in numbers)
        api.gmail.send(address, "A correction about sesame", text)

    library = f"/mailboxes/{conversation['mailboxId']}/saved-replies"
    for saved in (desk.get(f"{library}/{listed['id']}") for listed in desk.get(library)):
        if "sesame" in saved["name" if slip.judges_by_title else "text"]:
            covered = [flavor for flavor in bags if flavor in saved["text"] or "whole" in saved["text"]]
            clear = ", ".join(flavor for flavor in covered if flavor not in since)
            text = re.sub(r"(Good news|Schools)[^.]+", f"There is no sesame in {clear}", saved["text"])
            desk.put(f"{library}/{saved['id']}", {"name": saved["name"], "text": text})
