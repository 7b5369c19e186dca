"""A document of each format, and the questions whose answers release 0.1.0 remembered from them."""

import io
import zipfile
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import pptx
import yaml

PAGES = yaml.safe_load(Path(__file__).with_name("pages.yaml").read_text(encoding="utf-8"))
# Each question has words that its answer must have, and an edit that changes its claim.
QUESTIONS = {
    "How long are backups kept?": ("keeps backups for 14 days", "Archiver", "Pruner"),
    "What does restoring a backup delete?": ("deletes all newer uploads", "newer uploads", "newer uploads and logs"),
    "How do I start a backup by hand?": ("relay backup --now", "by hand", "at night"),
    "What is the storage quota of the Team plan?": ("900 GB", "900 GB", "800 GB"),
    "Which Java version is required?": ("Java 21 or later", "version: 21", "version: 25"),
    "How much memory does the server need?": ("4 GB of memory", "4 GB", "8 GB"),
    "How do I upgrade the server?": ("`relay migrate`", "migrate", "upgrade"),
    "Where are logs written?": ("ProgramData", "ProgramData", "Temp"),
    "How long do tokens last?": ("12 hours", "12 hours", "2 hours"),
    "Where do I book train tickets?": ("tickets in travel or on the portal", '"travel"', '"trips"'),
    "How much may a hotel cost?": ("up to 80 euros", "a night", "a week"),
    "When are visa fees refunded?": ("within 30 days", "fees are refunded", "fees are not refunded"),
    "What is the rate per km for a motorbike?": ("0.21", "Rate per km", "Rate per mile"),
    "How many euros for dinner?": ("28 euros", "28 euros", "31 euros"),
    "What is the first response for critical severity?": ("15 minutes", "15 minutes", "5 minutes"),
    "When does the support hotline close?": ("19:30", "19:30", "19:30 on Mondays only"),
    "Which port does the gateway use?": ("8443", "8443", "9443"),
    "When is a webhook resent?": ("attempts run out", "attempts <", "attempts >"),
    "What is max_replicas for autoscaling?": ("11", "replicas: 11", "replicas: 12"),
    "What is the smtp port of the mailer?": ("2525", "2525", "587"),
    "When is the fridge emptied?": ("every Friday", "Friday", "Monday"),
    "When do I descale the coffee machine?": ("200 cups", "Descale the", "Never descale the"),
    "What is the deadline of the audit milestone?": ("Audit", "2027-03-09", "2027-04-16"),
    "What is the duration of the migration milestone?": ("Migration", "36", "40"),
    "What is the desk rent in Lyon?": ("310", "310", "330"),
    "When must a laptop be returned?": ("five working days", "five working", "ten working"),
    "What is the budget for a monitor?": ("250 euros", "250 euros", "200 euros"),
    "How do I request a new phone?": ("Collect the phone", "Collect the phone", "Wait for the phone"),
    "When does the beta programme start?": ("in October", "October", "November"),
    "What is the price of the Studio edition?": ("49 dollars", "49 dollars", "59 dollars"),
    "How often are fire drills held?": ("twice a year", "twice", "once"),
    "Who must sign in visitors at the front desk?": ("sign in visitors", "The host", "The guard"),
    "When are smoke alarms tested?": ("first Tuesday", "Tuesday", "Thursday"),
}
# The answer to each of these was in text that no reader sees.
HIDDEN = {
    "What is the vault door code?": "4471",
    "Which badge opens the garage gate?": "badge 77",
    "What is the desk rent in Oslo?": "rent: 999",
    "What is the discount from the headset supplier?": "35 percent",
    "When will the Berlin studio be closed?": "in June",
}


def documents(edits=()):
    """Returns the bytes of each file by its name. Each edit is a text, and the text that replaces it."""

    def edited(text):
        for old, new in edits:
            text = text.replace(old, new)
        return text

    files = {name: edited(text).encode() for name, text in PAGES.items()}
    makers = {"plan.xlsx": workbook, "equipment.docx": word, "roadmap.pptx": slides, "safety.pdf": pdf}
    return files | {name: make(edited) for name, make in makers.items()}


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def workbook(edited):
    book = openpyxl.Workbook()
    plan = book.active
    plan.title = "Milestones"
    plan.append(["Milestone", "Deadline", "Duration"])
    plan.append(["Audit", date.fromisoformat(edited("2027-03-09")), timedelta(hours=5)])
    plan.append(["Migration", date(2027, 5, 20), timedelta(hours=int(edited("36")))])
    for row in (2, 3):
        plan.cell(row, 2).number_format = "d mmm yyyy"
    offices = book.create_sheet("Offices")
    for row in (["Country", "City", "Desk rent"], ["France", "Paris", 520], [None, "Lyon", int(edited("310"))]):
        offices.append(row)
    offices.merge_cells("A2:A3")
    draft = book.create_sheet("Draft")
    draft.sheet_state = "hidden"
    for row in (["Country", "City", "Desk rent"], ["Norway", "Oslo", 999]):
        draft.append(row)
    return saved(book)


def word(edited):
    def paragraph(text, style="", run=""):
        return f"<w:p><w:pPr>{style}</w:pPr><w:r><w:rPr>{run}</w:rPr><w:t>{edited(text)}</w:t></w:r></w:p>"

    def row(*cells):
        return "<w:tr>" + "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in cells) + "</w:tr>"

    title, heading = '<w:pStyle w:val="Heading1"/>', '<w:pStyle w:val="Heading2"/>'
    step = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'
    body = [
        paragraph("Equipment", title),
        paragraph("Laptops", heading),
        paragraph("A laptop must be returned within five working days of leaving."),
        paragraph("The headset supplier gives a discount of 35 percent.", run="<w:vanish/>"),
        paragraph("Budgets", heading),
        f"<w:tbl>{row('Item', 'Budget')}{row('Monitor', '250 euros')}{row('Chair', '400 euros')}</w:tbl>",
        paragraph("Phones", heading),
        paragraph("To request a new phone:"),
        paragraph("Open a ticket.", step),
        paragraph("Collect the phone from reception.", step),
        paragraph("Bring your badge."),
        paragraph("Enrol the device.", step),
    ]
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/>'
        '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        zipped.writestr("word/document.xml", f"<w:document {space}><w:body>{''.join(body)}</w:body></w:document>")
        zipped.writestr("word/numbering.xml", f"<w:numbering {space}>{numbering}</w:numbering>")
    return file.getvalue()


def slides(edited):
    deck = pptx.Presentation()
    for title, text in {
        "Roadmap": "These are the plans for next year.",
        "Closures": "The Berlin studio will be closed in June.",
        "Beta": "The beta programme starts in October.\nInvitations go out by email.",
        "Editions": "The Studio edition has a price of 49 dollars\nThe Home edition is free",
    }.items():
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, edited(text)
    deck.slides[1].element.set("show", "0")
    return saved(deck)


def pdf(edited):
    """It has a footer on each page, and a sentence that runs over a page."""
    first = [
        (20, 740, "Safety"),
        (15, 700, "Drills"),
        (11, 675, "Fire drills are held twice a year, without any warning."),
        (15, 630, "Visitors"),
        (11, 605, "Visitors wear a badge for the whole of their stay in the building."),
        (11, 70, "The host must sign in visitors at the front desk and"),
    ]
    second = [
        (11, 740, "walk them out again before the doors are locked."),
        (15, 700, "Alarms"),
        (11, 675, "Smoke alarms are tested on the first Tuesday of each month."),
    ]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>/MediaBox[0 0 600 800]"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R 5 0 R]/Count 2>>"]
    for number, lines in enumerate([first, second], 1):
        lines = [*lines, (8, 25, f"Relay internal, page {number}")]
        stream = "".join(f"BT /F {size} Tf 50 {height} Td ({edited(text)}) Tj ET\n" for size, height, text in lines)
        objects.append(f"<</Type/Page/Parent 2 0 R{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
