"""What colleagues say in the background: an opening line, then its replies. None asks for work or sets a rule."""

Exchange = tuple[str, ...]

BY_CHANNEL: dict[str, tuple[Exchange, ...]] = {
    "general": (
        ("The all-hands recording is up for anyone who missed it.", "Thanks, I was on a train."),
        ("Fire drill on {day} went smoothly. We were all out in {few} minutes.",),
        ("The lifts are working again.", "My knees are grateful."),
        ("{customer} sent us a hamper. It is in the kitchen.", "The shortbread has gone already.", "That was quick."),
        ("Congratulations to {colleague} on another year with us!", "Congratulations!", "Well deserved."),
        ("The car park was repainted over the weekend. The bays have not moved.",),
        ("Thanks to the {count} of you who filled in the office survey.",),
        ("Has anyone seen a grey umbrella? I left it by reception.", "It is behind the front desk.", "Found it!"),
        ("The heating on the second floor is fixed.",),
        ("Window cleaners were in on {day}, in case you wondered about the ladders.",),
    ),
    "random": (
        ("Any lunch tips near the office?", "The noodle place on the corner.", "Seconded, but go before noon."),
        ("My tomato plants have survived another week.", "Pictures, please."),
        ("We came second at the quiz on {day}, by {few} points.", "Robbed on the music round."),
        ("Which podcast is everyone listening to?", "One about shipwrecks. Oddly calming."),
        ("There is banana bread on the third floor.", "Was. There was banana bread."),
        ("Cycled in today and only got rained on twice.",),
        ("{count} pages from the end of my book and the train arrived early.",),
        ("The office plant has a new leaf.", "Our best growth figure yet."),
    ),
    "executive": (
        ("Good board meeting on {day}. Thank you all for the preparation.", "Glad it landed well."),
        ("I had lunch with {customer}. They spoke warmly of the team.",),
        ("The offsite photos are in. We look almost relaxed.",),
        ("I enjoyed the panel on {day}. About {count} people came.", "Any hard questions?", "Only about parking."),
    ),
    "finance": (
        ("The bank portal has a new look. Everything is still there, one menu down.", "Took me a while too."),
        ("The auditors liked the new folder layout.", "First time for everything."),
        ("Does anyone have the spare calculator?", "On my desk, help yourself."),
        ("Nice call with {vendor} today. Only an introduction to their new account manager.",),
        ("The spreadsheet course on {day} was better than I expected.", "I finally understand pivot tables."),
        ("Shredded {few} boxes of old brochures from our cupboard. We have a shelf again.",),
    ),
    "operations": (
        ("{vendor} came on {day}, on time for once.", "Noted, thanks."),
        ("The printer on the first floor has new toner.",),
        ("Wi-Fi in the big meeting room seems better now.", "We moved the access point."),
        ("Tidied the store room and found {count} spare cables.", "Any that fit anything?", "About three."),
        ("The new chairs are assembled and in place.",),
        ("The coffee machine has been descaled.", "It tastes like coffee again."),
    ),
    "legal": (
        ("I was at a seminar on {day}. Nothing in it changes how we work.",),
        ("The old law reports have gone to the library down the road.", "The shelf thanks you."),
        ("Pleasant call with counsel at {customer}, just introductions.",),
        ("Found my good pen. The investigation is closed.",),
    ),
    "sales": (
        ("Good catch-up with {customer} on {day}. Nothing new, but they are happy.", "Good to hear."),
        ("Back from the trade show with sore feet and {count} pens.", "How was the stand?", "Busy both days."),
        ("The new demo laptop is much faster.",),
        ("Thanks to {colleague} for joining my call at short notice.",),
        ("Which headset do you all use?", "The standard one. It is fine."),
        ("Role-play session on {day} was fun. I make a difficult buyer.",),
    ),
    "marketing": (
        ("The photos from {day}'s shoot look great.", "The warehouse ones especially."),
        ("The new banners have arrived, and the blue is the right blue.", "At last."),
        ("Read a good piece on plain writing. In short: use fewer words.",),
        ("{count} people came to the meetup. We ran out of stickers.",),
        ("Brainstorm was lively. The whiteboard may never recover.",),
    ),
    "people": (
        ("The careers fair was busy. We spoke to about {count} students.", "And gave away every tote bag."),
        ("Lovely feedback on {day}'s lunch and learn.",),
        ("The welcome packs have new notebooks.", "Much nicer paper."),
        ("{few} teams have signed up for the step challenge.",),
        ("Thanks to {colleague} for showing our visitors round.",),
    ),
    "support": (
        ("Quiet morning in the queue.", "Do not say that out loud."),
        ("{customer} wrote in just to say thanks.", "That made my day."),
        ("My headset was crackling, but a new cable fixed it.",),
        ("Shadowed {colleague} for an hour on {day} and learnt a lot.",),
        ("A caller's dog joined the conversation today.", "Did it have a ticket number?"),
    ),
    "engineering": (
        ("The build is {few} minutes faster since the cache change.", "I noticed, thank you."),
        ("The flaky date test was a time zone. It is always a time zone.", "Fixed?", "Fixed."),
        ("Deleted {count} unused files today. Very satisfying.",),
        ("Good demo on {day}, everyone.",),
        ("Which editor theme is that?", "The default one, with the brightness down."),
    ),
}
DIRECT: tuple[Exchange, ...] = (
    ("Coffee on {day}?", "Yes, see you downstairs."),
    ("Thanks for your help earlier.", "Any time."),
    ("Running {few} minutes late, start without me.", "No problem."),
    ("I think I picked up your charger by mistake.", "I have a spare, keep it for now."),
    ("Which room were we in?", "The small one by the stairs.", "Found it."),
)
REACTIONS = ("+1", "tada", "smile", "heart", "raised_hands", "clap")
