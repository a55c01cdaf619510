"""The general ledger, computed from what the transactions post."""

from collections.abc import Collection, Iterator
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from simulators.core import World
from simulators.families.ledgers import summed
from simulators.quickbooks import records, rules
from simulators.quickbooks.parts import RECEIVABLE, Posting, net
from simulators.quickbooks.records import Account, Customer, Party, Transaction, Vendor

SOURCES: tuple[type[Transaction], ...] = (
    records.Invoice,
    records.CreditMemo,
    records.SalesReceipt,
    records.RefundReceipt,
    records.Payment,
    records.Bill,
    records.VendorCredit,
    records.BillPayment,
    records.Purchase,
    records.Deposit,
    records.Transfer,
    records.JournalEntry,
)


class OpenItem(NamedTuple):
    """What a customer owes, or a vendor is owed, on one transaction. A credit is negative."""

    source: Transaction
    party: Party
    amount: Decimal
    face: Decimal


class Ledger:
    def __init__(self, world: World) -> None:
        self.world = world
        sources = [source for kind in SOURCES for source in rules.live(world, kind)]
        sources.sort(key=lambda source: (source.date, source.created_at))
        self.journal = [(source, source.postings(world)) for source in sources]

    def entries(
        self, start: date = date.min, end: date = date.max, among: Collection[Collection[str]] = ()
    ) -> Iterator[tuple[Transaction, Posting]]:
        """In order of date. A posting must be tagged with an id from each group in `among`."""
        for source, postings in self.journal:
            for posting in postings if start <= source.date <= end else ():
                if posting.amount and all(any(id in posting.tags for id in ids) for ids in among):
                    yield source, posting

    def balances(
        self, start: date = date.min, end: date = date.max, among: Collection[Collection[str]] = ()
    ) -> dict[str, Decimal]:
        """Debit less credit by account id."""
        return net(posting for _, posting in self.entries(start, end, among))

    def open_items(self, account_type: str, day: date = date.max) -> list[OpenItem]:
        """What makes up the receivable or the payable accounts at the end of a day."""
        kind, sign = (Customer, 1) if account_type == RECEIVABLE else (Vendor, -1)
        controls = {account.id for account in self.world.all(Account, account_type=account_type)}
        sources = {source.id: source for source, _ in self.journal}
        items: dict[tuple[str, str], OpenItem] = {}
        for source, posting in self.entries(end=day):
            party = next(filter(None, (self.world.get(kind, tag) for tag in posting.tags)), None)
            if party and posting.account_id in controls:
                key = posting.settled_id or source.id, party.id
                amount, face = items[key][2:] if key in items else (0, 0)
                items[key] = OpenItem(
                    sources[key[0]], party, amount + sign * posting.amount, face + sign * posting.face
                )
        return [item for item in items.values() if item.amount]

    def owing(self, account_type: str) -> dict[str, Decimal]:
        """By the id of the customer or vendor, in their own currency."""
        return summed((item.party.id, item.face) for item in self.open_items(account_type))
