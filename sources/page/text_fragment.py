"""A link that makes a browser scroll to a quote and mark it."""

from urllib.parse import quote as percent_encode

END_WORDS = 5


def link_to_text(url: str, quote: str) -> str:
    """Adds a text fragment that names the quote's first and last words to the URL.

    A browser matches each end within one block of the page, so neither end spans two lines or two cells.
    """
    from .plain import plain

    lines = [line.strip() for line in quote.splitlines() if not line.lstrip().startswith(("```", "~~~"))]
    parts = [part for line in lines for part in (line.split("|") if line.startswith("|") else [line])]
    blocks = [plain(part).replace("`", "").split() for part in parts if any(map(str.isalnum, part))]
    blocks = [words for words in blocks if words]
    if not blocks:
        return url
    whole = len(blocks) == 1 and len(blocks[0]) <= 2 * END_WORDS
    ends = [blocks[0]] if whole else [blocks[0][:END_WORDS], blocks[-1][-END_WORDS:]]
    text = ",".join(percent_encode(" ".join(words), safe="", errors="replace").replace("-", "%2D") for words in ends)
    return f"{url.partition('#')[0]}#:~:text={text}"
