"""Word documents as Markdown."""

import io

_WORD_STYLES = "p[style-name='Title'] => h1:fresh"


def read_word(data: bytes) -> str:
    import mammoth

    from .html_pages import page_to_markdown

    html = mammoth.convert_to_html(
        io.BytesIO(data), style_map=_WORD_STYLES, convert_image=lambda _: [], include_embedded_style_map=False
    )
    return page_to_markdown(html.value, main_only=False)
