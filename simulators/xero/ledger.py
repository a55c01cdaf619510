"""The general ledger, computed from what the approved transactions post."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from simulators.core import World
from simulators.xero.parts import Posting, net
from simulators.xero.records import (
    Allocation,
    BankTransaction,
    BankTransfer,
    CreditNote,
    Invoice,
    ManualJournal,
    Payment,
    Transaction,
)

SOURCES: tuple[type[Transaction], ...] = (
    Invoice,
    CreditNote,
    Payment,
    Allocation,
    BankTransaction,
    BankTransfer,
    ManualJournal,
)


class Ledger:
    def __init__(self, world: World) -> None:
        posted = [source for kind in SOURCES for source in world.all(kind) if source.is_posted]
        entries = [(source, source.postings(world)) for source in sorted(posted, key=lambda source: source.created_at)]
        self.journals = [
            (source, [posting for posting in postings if posting.amount])
            for source, postings in entries
            if net(postings)
        ]
        """Each transaction that moves a balance and its postings, in the order of entry."""

    def postings(self, start: date = date.min, end: date = date.max) -> Iterator[Posting]:
        return (posting for source, postings in self.journals if start <= source.date <= end for posting in postings)

    def balances(self, start: date = date.min, end: date = date.max) -> dict[str, Decimal]:
        """Debit less credit by account id."""
        return net(self.postings(start, end))
