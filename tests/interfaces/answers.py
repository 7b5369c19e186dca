"""Answers made by hand, with every part that an interface has to show."""

from dataclasses import replace

from freshwiki.compiler.results import Answer, Citation, Hit, Usage

KEY = "Full-time staff get 25 days of paid holiday a year."
PORTAL = "https://hr.example.com/book"
TEXT = f"""Leave, Holiday [1]
Rest matters. {KEY}
To book it:
3. Open the portal ({PORTAL}).
4. Pick the dates, and leave a week between the day on which you ask and the first day off.
   - Half days count.
   Ask hr@example.com if unsure.
```
book --days 2
```
5. Wait.
Plan: Basic; Days: 25
Plan: Senior; Days: 30"""
LEAVE = Citation("hr", "leave.md", "Leave", "https://docs.example.com/leave", f"Rest **matters**. {KEY}", None, "live")
RELATED = (
    Hit("sick.md", "Sickness", "people", 1, "Tell your manager.", "hr", "https://docs.example.com/sick"),
    Hit("pay.md", "Pay", "people", 0.5, "Pay day is the 25th.", "hr", "file:///hr/pay.md"),
)
_BARE = Answer("a1", "How long?", "people", "unknown", None, "No passage clearly answers that.", (), (), (), Usage())
UNKNOWN = replace(_BARE, related=RELATED)
GREETING = replace(_BARE, question="hi", text="Hello! Ask me about leave.", small_talk=True)
PASSAGE = replace(
    UNKNOWN,
    status="answered",
    origin="sources",
    text=TEXT,
    citations=(replace(LEAVE, place="Leave, Holiday", highlight=KEY, in_text=True),),
    highlights=(KEY,),
    notices=("This answer was rated down.",),
    read_as="How much holiday do I get?",
    unanswered="contractors",
)
