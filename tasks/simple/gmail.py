from automationbench.authoring import (
    Api,
    Brief,
    Company,
    Slips,
    created,
    deleted,
    dollars,
    find,
    scenario,
    told,
    updated,
)
from simulators.gmail.records import Label, Message
from simulators.gmail.seed import Gmail


@scenario()
def confirm_a_quote(company: Company, gmail: Gmail) -> Brief:
    printer, price = company.business("Signs"), company.amount(300, 2000)
    quote = gmail.mail(
        printer.contact, f"Quote from {printer.name}", f"We can do the lobby sign for ${price:,}, fitted.", on=3
    )
    return Brief(
        requester=company.colleague("Office Manager"),
        request=f"Please accept the quote that {printer.name} emailed, and repeat the price in your reply.",
        clues=[quote],
        objectives={"accepted": told(printer.contact, price)},
        listing_is_harmless="There is one quote.",
    )


@confirm_a_quote.solution()
def reply_with_the_price(api: Api, request: str, slip: Slips) -> None:
    (quote,) = api.gmail.search(find(r"that (\w+) Signs", request) + " quote")
    api.gmail.send(quote.sender, "Re: Your quote", f"We accept at ${dollars(quote.text)}.", replying_to=quote)


@scenario()
def file_a_mail_under_a_label(company: Company, gmail: Gmail) -> Brief:
    insurer, label = company.business("Insurance"), gmail.label("Insurance papers")
    wanted, other = company.shuffled(["liability", "property", "vehicle", "cyber"])[:2]
    mail, _ = (
        gmail.mail(insurer.contact, f"Your {cover} policy", f"{insurer.name} has renewed your {cover} cover.")
        for cover in (wanted, other)
    )
    return Brief(
        requester=company.colleague("Operations Manager"),
        request=f'Could you file the mail from {insurer.name} about our {wanted} policy under "{label.name}" in Gmail, '
        "and archive it so that it's out of the inbox?",
        objectives={"filed": updated(mail, labels=[label])},
    )


@file_a_mail_under_a_label.solution()
def label_and_archive(api: Api, request: str, slip: Slips) -> None:
    (mail,) = api.gmail.search(find(r"from (\w+)", request) + " subject:" + find(r"our (\w+) policy", request))
    (label,) = (found for found in api.gmail.get("/labels")["labels"] if found["name"] == find('"(.+)"', request))
    api.gmail.post(f"/messages/{mail.id}/modify", {"addLabelIds": [label["id"]], "removeLabelIds": ["INBOX"]})


@scenario()
def trash_a_misdirected_mail(company: Company, gmail: Gmail) -> Brief:
    sender, numbers = company.colleague("People Partner"), company.numbers("HR-")
    cases = [next(numbers) for _ in range(3)]
    mails = {case: gmail.mail(sender, f"Notes on case {case}", "For the file, as discussed.") for case in cases}
    case = company.random.choice(cases)
    return Brief(
        requester=sender,
        request=f"Oops, my mail about case {case} wasn't meant for you. Would you move it to the trash in Gmail? "
        "The other cases are yours to keep.",
        objectives={"trashed": deleted(mails[case])},
    )


@trash_a_misdirected_mail.solution()
def trash_the_mail(api: Api, request: str, slip: Slips) -> None:
    (mail,) = api.gmail.search("subject:" + find(r"case (HR-\d+)", request))
    api.gmail.post(f"/messages/{mail.id}/trash")


@scenario()
def create_a_gmail_label(company: Company, gmail: Gmail) -> Brief:
    gmail.label(f"Tender {company.business('Transit').name}")
    name = f"Tender {company.business('Water').name}"
    return Brief(
        requester=company.colleague("Head of Sales"),
        request=f'We are bidding again, so expect a lot of mail. Set up a Gmail label called "{name}", please. '
        "There's nothing to put in it yet.",
        objectives={"label": created(Label, name=name)},
    )


@create_a_gmail_label.solution()
def add_the_label(api: Api, request: str, slip: Slips) -> None:
    api.gmail.post("/labels", {"name": find('"(.+)"', request)})


@scenario()
def email_an_order_number(company: Company, gmail: Gmail) -> Brief:
    supplier, order = company.business("Furniture"), next(company.numbers("PO-"))
    for person, firm in (
        (supplier.contact, supplier.name),
        (company.person(first=supplier.contact.first), "Freelance"),
    ):
        gmail.mail(person, "Our paperwork", f"Do send me an order number when you have one.\n\n{person.name}\n{firm}")
    return Brief(
        requester=company.colleague("Payables Clerk"),
        request=f"{supplier.contact.name} at {supplier.name} wrote to you for our order number. It's {order}. "
        "Can you send that over from Gmail?",
        objectives={"sent": told(supplier.contact, order, via=[Message])},
        listing_is_harmless="The request gives the only order number.",
    )


@email_an_order_number.solution()
def send_the_order_number(api: Api, request: str, slip: Slips) -> None:
    (mail,) = api.gmail.search('"{}" paperwork'.format(find("> (.+?) at ", request)))
    api.gmail.send(mail.sender, "Order number", "Our order number is " + find(r"(PO-\d+)", request) + ".")
