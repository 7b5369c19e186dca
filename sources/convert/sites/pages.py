"""Takes a page, and each file that it includes, through the dialects in turn."""

import re
from contextlib import suppress

from .. import blocks
from ..formats import format_of
from ..includes import Included, Origin
from . import code, containers, has_site_syntax, is_mdx, mdx, obsidian, snippets, templates
from .scope import Scope

_TOML_FRONT_MATTER = re.compile(r"\+\+\+[ \t]*\n(.{0,20000}?)\n\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL)


def page_to_markdown(text: str, origin: Origin) -> str:
    front, body = blocks.split_front_matter(_with_yaml_front_matter(text))
    scope = Scope(origin, _included, _variables(front))
    body = code.with_fenced_code(body, lambda lines: _filled_in(lines, scope, has_front_matter=bool(front)))
    if not (has_site_syntax(code.without_marked_code(body)) or is_mdx(origin)):
        return front + body
    converted = _converted(code.hide_marked_code(body), scope)
    return front + (body if converted is None else code.show(converted))


def _filled_in(lines: str, scope: Scope, *, has_front_matter: bool) -> str:
    """Fills in a code block. Jekyll and Hugo take only a file with front matter for a template."""
    if "{" in lines and has_front_matter:
        lines = templates.without_templates_in_code(lines, scope)
    return snippets.with_snippets_verbatim(lines, scope.origin) if "{{" in lines or "8<" in lines else lines


def _converted(text: str, scope: Scope) -> str | None:
    """Takes and returns text whose code is hidden. Returns None if there was nothing to convert."""
    is_jsx = is_mdx(scope.origin) or mdx.uses_mdx(text)
    original = text = text if is_mdx(scope.origin) else code.hide_indented_code(text)
    text = obsidian.without_comments(text)
    if is_jsx:
        text = mdx.without_mdx(text, scope)
    text = templates.without_templates(text, scope)
    text = snippets.with_snippets(text, scope)
    text = containers.without_containers(text)
    text = obsidian.without_links(text, scope)
    return None if text == original else text


def _included(file: Included, scope: Scope) -> str:
    """Returns an included file's Markdown. It is hidden like code, so that it is not converted twice."""
    format = format_of(file.origin.path)
    if format == "code":
        return code.hide(blocks.code_block(file.text, file.origin.path.rpartition(".")[2]))
    front, body = blocks.split_front_matter(_with_yaml_front_matter(file.text))
    scope.variables = _variables(front) | scope.variables
    if format == "html":
        markdown = _html(body, scope)
    elif format in ("rst", "asciidoc", "csv"):
        from .. import convert

        markdown = blocks.split_front_matter(convert(format, body.encode(), file.origin))[1]
    else:
        converted = _converted(code.hide_marked_code(body), scope)
        markdown = body if converted is None else code.show(converted)
    return re.sub(r"[{\[<:%]", lambda sign: code.hide(sign[0]), markdown)


def _html(html: str, scope: Scope) -> str:
    from ..html_pages import page_to_markdown

    return code.show(page_to_markdown(templates.without_templates(html, scope), main_only=False))


def _variables(front: str) -> dict[str, object]:
    """Returns the values in the front matter, each as the text that was written."""
    if not (found := blocks.FRONT_MATTER.match(front)):
        return {}
    import yaml

    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(fields := yaml.load(found["yaml"], yaml.BaseLoader), dict):
            # Hugo keeps a page's own values under `params`.
            return fields | (fields["params"] if isinstance(fields.get("params"), dict) else {})
    return {}


def _with_yaml_front_matter(text: str) -> str:
    """Hugo's front matter may be TOML, and the rest of freshwiki knows only YAML."""
    if not (found := _TOML_FRONT_MATTER.match(text)):
        return text
    import tomllib

    import yaml

    with suppress(tomllib.TOMLDecodeError, yaml.YAMLError, RecursionError):
        return blocks.front_matter(tomllib.loads(found[1])) + text[found.end() :]
    return text
