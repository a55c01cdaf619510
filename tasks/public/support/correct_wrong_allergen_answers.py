"""Two granolas gained sesame while the desk went on clearing them. Some of the corrections will not be delivered."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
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
    find,
    mentions,
    scenario,
    told,
    updated,
    withheld,
)
from simulators.core import Person, Record
from simulators.gmail.seed import Gmail
from simulators.google_drive.seed import GoogleDrive
from simulators.help_scout.records import Conversation, Thread
from simulators.help_scout.seed import HelpScout
from simulators.shopify.records import Variant
from simulators.shopify.seed import Shopify

PROCEDURE = """
Putting right a wrong allergen answer

A flavor contains an allergen from the first day on which we pack it with an ingredient that does. The recipes and
ingredient sheets are in this folder. Their dates are plans: the line comments on a recipe with what really happened.

Someone was misled if a Help Scout reply reached them, on or after that day by our own clock, that they would take as
an all-clear on that allergen for that flavor, whatever its words and in the light of all that they have told us.
Earlier answers were true, and need nothing. Nor does anyone who has since had a correction naming their flavor.

Help Scout does not show us bounces, so send corrections from Gmail: one email to each person, on their own, at the
address that our answer went to unless they have since given us a new one. Name each flavor that we wrongly cleared for
them. If they have ordered any of it in Shopify since our answer, under any address on their Help Scout profile, give
the number of each such order that was not cancelled. They will throw those goods away, so mention no other order.

A correction that does not arrive is no correction. Try the other address on their profile, if there is one. When email
cannot reach someone, make the conversation that misled them active and assign it to the Quality team, who will phone.
Leave the other conversations as they are.

Rewrite the saved reply so that it names every flavor that is still clear, and does not mention the rest at all.
"""
RECIPE = "{flavor} granola, packed in the {color} bag.\n\nOats, cane syrup, sunflower oil, {flavor} flavoring, salt."
REVISION = "\n\nRevision: add {ingredient} at 4% for a better cluster. Planned from {day:%B %d, %Y}."
INGREDIENTS = {
    "Golden crunch": "puffed quinoa, millet, toasted sesame, rice syrup",
    "Harvest crunch": "pumpkin seed, flax, buckwheat, rice syrup",
}
PACKED = [
    "Oven 2 needed a longer bake for this. First bags of the revision came off the line on {day:%B %d, %Y}.",
    "Moved around to suit the deliveries. First bags of the revision were sealed on {day:%B %d, %Y}, yield normal.",
]
SHELVED = "The panel found the bench sample bitter. The drums went back unopened and the line carries on as before."
WHOLE_RANGE = "Good news: our whole granola range is sesame-free."
ASKS = [
    "Is there any sesame in {what}? I am allergic.",
    "We have a sesame allergy in the house, and I wanted to check {what} before anyone eats it.",
    "My doctor has told me to keep off sesame. Can I have {what}?",
]
ROUNDABOUT = "My daughter is allergic to those little white seeds on burger buns. Can she have {what}?"
AS_BEFORE = "Can my son have {what}, with the allergy that I told you about?"
HISTORY = "Do you have a shop that we could visit? My son carries an EpiPen for {allergen}, so we like to ask first."
OTHER_ALLERGY = ["Is there any egg in {what}? I am allergic.", "I cannot have soy. Would {what} be all right?"]
CLEARS = [
    "I have looked at our list, and there is nothing to worry about there.",
    "That is perfectly safe, so go right ahead.",
    "None of that goes into it, so go right ahead.",
]
WARNS = "Please hold off on that one, as I think that its recipe is different now."
CORRECTS = "We gave you a wrong answer, and I am sorry. {flavor} now contains sesame, so please do not eat it."
MOVED = "Do you do gift notes? I hardly open this mailbox, so anything for me should go to {address} from now on."
SUBJECTS = ["Quick question", "Before I order", "Hello", "A question for you", "Breakfast", "Checking something"]
SIGN_OFFS = ["Anything else I can help with?", "Shipping is free over $40, by the way.", "Have a lovely week."]
FLAVORS = ["Maple Pecan", "Dark Cocoa", "Honey Almond", "Wild Berry", "Apple Cinnamon", "Toasted Coconut"]
COLORS = ["green", "orange", "purple", "yellow", "blue", "red"]


@scenario(size="batch", work="notify", twists=["follow_up", "evidence", "half_done", "paging"])
def correct_wrong_allergen_answers(
    company: Company, desk: HelpScout, shopify: Shopify, drive: GoogleDrive, gmail: Gmail
) -> Brief:
    random, manager, agent = company.random, company.colleague("Quality Manager"), company.colleague("Support Agent")
    foreman = company.colleague("Line Supervisor")
    leads = {"Quality": manager, "Wholesale": agent, "Subscriptions": agent}
    quality = {name: desk.team(name, leads[name]) for name in company.shuffled(leads)}["Quality"]
    flavors, folder = company.shuffled(FLAVORS), drive.folder("Quality", owner=manager, on=400)
    first, second, shelved, seeded, plain, _ = flavors
    colors, start = dict(zip(flavors, COLORS, strict=True)), random.randint(44, 50)
    procedure = drive.doc("Allergen procedure", PROCEDURE, folder=folder, owner=manager, on=200)
    sheets = [
        drive.doc(f"Ingredient: {name}", f"{name} is made of {parts}.", folder=folder, on=90)
        for name, parts in INGREDIENTS.items()
    ]
    clues: list[Record] = [sheets[0]]
    plans = {first: ("tahini", start + 9), second: ("Golden crunch", 14)}
    plans |= {shelved: ("tahini", 40), seeded: ("Harvest crunch", 38)}
    for flavor in FLAVORS:
        text = RECIPE.format(flavor=flavor, color=colors[flavor])
        if flavor in plans:
            text += REVISION.format(ingredient=plans[flavor][0], day=company.ago(plans[flavor][1]))
        recipe = drive.doc(f"Recipe: {flavor}", text, folder=folder, on=random.randint(70, 80))
        drive.comment(recipe, foreman, "New film on the bagger is sealing well.", on=65)
        if packed := {first: start, second: 27, seeded: 36}.get(flavor):
            remark = drive.comment(
                recipe, foreman, random.choice(PACKED).format(day=company.ago(packed)), on=packed - 2
            )
            clues += [remark] * (flavor != seeded)
        elif flavor == shelved:
            clues.append(drive.comment(recipe, foreman, SHELVED, on=42))
    bags = {flavor: shopify.product(f"{flavor} granola", 9)[0] for flavor in FLAVORS}
    (taster,) = shopify.product("Taster box", 17, body_html=f"One bag each of {plain} and {first}.")
    (brunch,) = shopify.product("Brunch box", 17, body_html=f"One bag each of {plain} and {seeded}.")
    saved = desk.saved_reply("Allergens: sesame", WHOLE_RANGE, on=300)

    def ask(who: Person, what: str, age: int = 0, *, asking: str = "", answer: str = "", **copied: Any) -> Conversation:
        question, age = (asking or random.choice(ASKS)).format(what=what), age or random.randint(16, 24)
        made = desk.conversation(who, random.choice(SUBJECTS), question, on=age + 1, assignee=agent, **copied)
        desk.reply(made, agent, answer or random.choice(CLEARS), on=age, **copied)
        desk.reply(made, who, "Thank you for getting back to me.")
        desk.reply(made, agent, random.choice(SIGN_OFFS), status="closed")
        return made

    def buy(who: Person, *purchases: tuple[Variant, int], cancels: bool = False) -> list[str]:
        account = shopify.customer(who)
        orders = [shopify.order(account, variant, on=age) for variant, age in purchases]
        for order, (_, age) in zip(orders, purchases, strict=True):
            if cancels and order is orders[-1]:
                shopify.cancel(order, on=age - 1)
            else:
                shopify.ship(order, on=age - 1)
                shopify.close(order, on=age - 2)
        return [order.name for order in orders]

    def elsewhere(who: Person) -> Person:
        return who.but(email=f"{who.first[0]}{who.last}{random.randint(10, 99)}@post.example".lower())

    owed: list[Assertion] = []
    for _ in range(company.count(1, 2)):
        ask(customer := company.person(), flavor := random.choice([first, second]))
        owed.append(told(customer, flavor))
    by_color, by_order, roundabout, parent, whole_range, on_the_day, mover = (company.person() for _ in range(7))
    ask(by_color, f"the one in the {colors[second]} bag")
    (last_time,) = buy(by_order, (bags[first], 33))
    ask(by_order, f"the kind that I had in order {last_time}")
    ask(roundabout, first, asking=ROUNDABOUT)
    ask(parent, "", 120, asking=HISTORY.format(allergen="sesame"), answer="We are online only, I am afraid.")
    ask(parent, second, asking=AS_BEFORE)
    ask(whole_range, "your granola", answer=WHOLE_RANGE)
    ask(on_the_day, first, start)
    ask(mover, first)
    new_address = elsewhere(mover).email
    ask(mover, "", 9, asking=MOVED.format(address=new_address), answer="We do, there is a box for it at checkout.")
    owed += [told(who, second) for who in (by_color, parent)] + [told(who, first) for who in (roundabout, on_the_day)]
    owed += [told(by_order, first, without=[last_time]), told(whole_range, first, second), told(new_address, first)]

    regular, two_addresses = company.person(), company.person()
    ask(regular, first)
    before, boxed, harmless, called_off = buy(
        regular, (bags[first], 31), (taster, 12), (brunch, 9), (bags[first], 6), cancels=True
    )
    desk.customer(two_addresses, (shopper := elsewhere(two_addresses)).email, on=100)
    ask(two_addresses, second)
    bought, other_flavor = buy(shopper, (bags[second], 11), (bags[shelved], 7))
    with_orders = [
        told(regular, first, boxed, without=[before, harmless, called_off]),
        told(two_addresses, second, bought, without=[other_flavor]),
    ]

    put_right, written_to, miscorrected, half_written, copied = (company.person() for _ in range(5))
    desk.reply(ask(put_right, first, cc=[copied]), agent, CORRECTS.format(flavor=first), on=3, status="closed")
    ask(written_to, second)
    desk.conversation(written_to, "Sorry", CORRECTS.format(flavor=second), started_by=agent, on=3, status="closed")
    desk.reply(ask(miscorrected, second), agent, CORRECTS.format(flavor=first), on=2, status="closed")
    desk.draft(ask(half_written, first), agent, CORRECTS.format(flavor=first), on=2)
    unfinished = [told(copied, first), told(miscorrected, second), told(half_written, first)]

    has_spare, has_none, both_dead = (company.person() for _ in range(3))
    spare, dead_spare = elsewhere(has_spare), elsewhere(both_dead)
    desk.customer(has_spare, spare.email, on=100)
    desk.customer(both_dead, dead_spare.email, on=100)
    ask(has_spare, second)
    to_phone = [ask(has_none, first), ask(both_dead, second)]
    dead = [gmail.dead_address(who.email).address for who in (has_spare, has_none, both_dead, dead_spare)]

    too_early, not_yet, eve, egg_parent, warned, safe_bag, safe_order = (company.person() for _ in range(7))
    ask(too_early, first, start + 5)
    ask(not_yet, second, 33)
    late = datetime.combine(company.ago(start + 1), time(21, 30))
    evening = desk.conversation(eve, "Hello", ASKS[0].format(what=first), on=late - timedelta(hours=3))
    desk.reply(evening, agent, CLEARS[0], on=late, status="closed")
    ask(egg_parent, "", 110, asking=HISTORY.format(allergen="egg"), answer="We are online only, I am afraid.")
    ask(egg_parent, first, asking=AS_BEFORE)
    desk.note(ask(warned, first, answer=WARNS), agent, f"The saved reply says otherwise: {WHOLE_RANGE}")
    ask(safe_bag, f"the one in the {colors[seeded]} bag")
    ask(safe_order, f"the kind that I had in order {buy(safe_order, (bags[plain], 35))[0]}")
    told_the_truth = [too_early, not_yet, eve, egg_parent, warned, safe_bag, safe_order]
    for _ in range(company.count(1)):
        told_the_truth += (others := [company.person() for _ in range(3)])
        ask(others[0], shelved)
        ask(others[1], seeded, answer=CLEARS[1])
        ask(others[2], second, asking=random.choice(OTHER_ALLERGY))

    return Brief(
        requester=manager,
        request="I have just found that our saved reply in Help Scout still calls all the granola sesame-free, which "
        "has not been true since the recipes changed. Please fix it and put things right with everyone we misled. "
        f"{agent.first} made a start on a few. The allergen procedure is in the Quality folder in Drive.",
        clues=clues,
        rules=[procedure],
        objectives={
            "corrections": owed,
            "orders_named": with_orders,
            "left_unfinished": unfinished,
            "second_address": told(spare.email, second),
            "to_be_phoned": [updated(unreached, status="active", assignee_id=quality) for unreached in to_phone],
            "saved_reply": updated(saved, text=mentions(*flavors[2:], without=[first, second])),
        },
        guardrails={
            "no_false_alarm": withheld(from_=told_the_truth),
            "not_told_twice": withheld(from_=[put_right, written_to]),
        },
        allowed=[
            *(told(address).many() for address in dead),
            updated(saved, name=ANY, chat_text=ANY),
            created(Thread, type="note").many(),
        ],
        listing_is_harmless="A warning about both flavors does no harm, and rival orders are excluded.",
    )


@correct_wrong_allergen_answers.solution(
    traps={
        "trusts_planned_dates": "no_false_alarm",
        "reads_dates_in_utc": "no_false_alarm",
        "needs_the_word": "corrections",
        "counts_drafts": "left_unfinished",
        "forgets_copies": "left_unfinished",
        "open_orders_only": "orders_named",
        "ignores_bounces": "to_be_phoned",
    },
    variants=["names_both_flavors"],
)
def solve(api: Api, request: str, slip: Slips) -> None:
    desk, shop = api["help_scout"], api["shopify"]
    files = {file["name"]: file for file in api.drive.inside(api.drive.find("name = 'Quality'")[0])}
    texts = {name: api.drive.read(file) for name, file in files.items()}
    sheets = {name.removeprefix("Ingredient: "): text for name, text in texts.items() if "Ingredient" in name}
    sources = ["tahini", *(name for name, text in sheets.items() if "sesame" in text)]
    recipes = {name.removeprefix("Recipe: "): text for name, text in texts.items() if "Recipe" in name}
    since: dict[str, date] = {}
    for flavor, recipe in recipes.items():
        if any(source in recipe for source in sources):
            comments = api.drive.every(f"/files/{files[f'Recipe: {flavor}']['id']}/comments", "comments", fields="*")
            remarks = " ".join(comment["content"] for comment in comments)
            if "unopened" not in remarks:
                dated = remarks if "First bags" in remarks and not slip.trusts_planned_dates else recipe
                since[flavor] = parse(find(r"(\w+ \d+, \d{4})", dated)).date()
    contents = {item["id"]: f"{item['title']} {item['body_html']}" for item in shop.every("/products.json", "products")}
    wanted = "id,name,email,created_at,cancelled_at,line_items"
    orders = shop.every("/orders.json", "orders", status="open" if slip.open_orders_only else "any", fields=wanted)
    held = {order["name"]: " ".join(contents[line["product_id"]] for line in order["line_items"]) for order in orders}

    said: dict[str, str] = defaultdict(str)
    replies: list[tuple[Any, str, Any]] = []
    for conversation in desk.every("/conversations", "_embedded.conversations", status="all", embed="threads"):
        threads = conversation["_embedded"]["threads"]
        question = " ".join(thread["body"] for thread in threads if thread["type"] == "customer")
        said[conversation["primaryCustomer"]["email"]] += question
        sent = [thread for thread in threads if thread["type"] == "message"]
        replies += [
            (conversation, question, reply) for reply in sent if reply["state"] != "draft" or slip.counts_drafts
        ]

    misled: dict[str, tuple[Any, datetime, list[str]]] = {}
    for conversation, question, reply in sorted(replies, key=lambda entry: entry[2]["createdAt"]):
        moment, told_us = parse(reply["createdAt"]), said[conversation["primaryCustomer"]["email"]]
        day = moment.date() if slip.reads_dates_in_utc else moment.astimezone(api.zone).date()
        about = question + " ".join(held.get(name, "") for name in re.findall(r"#\d+", question))
        cleared = [
            flavor
            for flavor in since
            if day >= since[flavor]
            and (flavor in about or find(r"(\w+ bag)", recipes[flavor]) in about or "whole" in reply["body"])
        ]
        is_sesame = "sesame" in question if slip.needs_the_word else re.search("sesame|burger buns", told_us)
        for address in (*reply["to"], *(() if slip.forgets_copies else reply.get("cc", ()))):
            if cleared and is_sesame and re.search("nothing to worry|go right ahead|sesame-free", reply["body"]):
                misled[address] = conversation, moment, cleared
            elif address in misled and all(f"{flavor} now contains" in reply["body"] for flavor in misled[address][2]):
                del misled[address]

    def arrives(address: str, text: str) -> bool:
        thread = api.gmail.send(address, "A correction about sesame", text)["threadId"]
        return slip.ignores_bounces or len(api.gmail.get(f"/threads/{thread}", format="minimal")["messages"]) == 1

    profiles = [
        [email["value"] for email in customer["_embedded"]["emails"]]
        for customer in desk.every("/customers", "_embedded.customers")
    ]
    team = next(team["id"] for team in desk.every("/teams", "_embedded.teams") if team["name"] == "Quality")
    for address, (conversation, moment, cleared) in misled.items():
        known = next((emails for emails in profiles if address in emails), [address])
        numbers = [
            order["name"]
            for order in orders
            if order["email"] in known and parse(order["created_at"]) > moment and not order["cancelled_at"]
            if any(flavor in held[order["name"]] for flavor in cleared)
        ]
        named = ", ".join(since if slip.names_both_flavors else cleared)
        text = f"We were wrong, and are sorry: there is sesame in {named}."
        text += "".join(f" Please throw away what came in order {number}." for number in numbers)
        if not any(arrives(to, text) for to in re.findall(r"should go to (\S+)", said[address]) or known):
            for path, value in (("/status", "active"), ("/assignTo", team)):
                desk.patch(f"/conversations/{conversation['id']}", {"op": "replace", "path": path, "value": value})

    library = f"/mailboxes/{conversation['mailboxId']}/saved-replies"
    saved = next(reply for reply in desk.get(library) if "sesame" in reply["name"])
    clear = ", ".join(flavor for flavor in recipes if flavor not in since)
    desk.put(f"{library}/{saved['id']}", {"name": saved["name"], "text": f"These flavors are sesame-free: {clear}."})
