from automationbench.authoring import Api, Brief, Company, Slips, dollars, find, scenario, told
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
