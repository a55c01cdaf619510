"""What the company and its followers ordinarily say on Facebook and Instagram."""

OPENINGS = (
    "A look behind the scenes at this morning's packing run.",
    "Thank you to everyone who came to our open house.",
    "Five things we learned from your feedback this quarter.",
    "Our new catalogue has arrived from the printer.",
    "The team spent Friday volunteering at the food bank.",
    "From first sketch to finished product in twelve weeks.",
    "We have cut the plastic in our packaging by a third.",
    "Say hello to the newest faces in customer care.",
    "How one of our longest-standing customers got started.",
    "A few tips to make your order last longer.",
    "Throwback to our very first workshop.",
    "That is a wrap on this year's trade show.",
    "The showroom has had a fresh coat of paint.",
    "Another work anniversary, another cake.",
)
CLOSINGS = ("", "More on the blog.", "We could not do it without you.", "Tell us what you think.", "More soon.")
PRAISE = (
    "Love this!",
    "Great work, everyone.",
    "Been a customer for years and still impressed.",
    "This made my day.",
    "So good to see.",
    "Congratulations to the whole team!",
    "Mine arrived last week and it is perfect.",
    "Looks wonderful.",
)
QUESTIONS = (
    ("Do you deliver outside the city?", "We do, anywhere in the country."),
    ("Where can I read more about this?", "The whole story is on our blog."),
    ("Is there a newsletter?", "There is. You can sign up at the foot of our home page."),
    ("Can I visit in person?", "Of course. The address is on our website."),
)
