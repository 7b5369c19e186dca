"""What the tags of one file can see: its variables, and the files that it may include."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..includes import Included, Origin

PAGE_NAMES = ("page", "meta", "frontMatter", "frontmatter", "Page", "Params", "$frontmatter")
"""The names under which site generators offer a page's front matter."""
_LITERAL = re.compile(r""""([^"]*)"|'([^']*)'|(-?\d+(?:\.\d+)?)""")


@dataclass(slots=True)
class Scope:
    """The surroundings of a page or an included file while it is converted."""

    origin: Origin
    convert: Callable[[Included, "Scope"], str]
    """Converts an included file, given the scope of that file."""
    variables: dict[str, object] = field(default_factory=dict)
    is_template: bool = False
    """The file is known to pass through a template engine, so a variable without a value shows nothing."""

    def value(self, expression: str) -> object:
        """Returns the value of a literal or of a variable such as `page.owner.name`, or None if it is not known."""
        expression = expression.strip()
        if literal := _LITERAL.fullmatch(expression):
            return literal[literal.lastindex or 0]
        if expression in ("true", "false"):
            return expression
        if not re.fullmatch(r"""[\w$.\[\]"'-]+""", expression) or not (keys := re.findall(r"[\w$-]+", expression)):
            return None
        while len(keys) > 1 and keys[0] in PAGE_NAMES and keys[0] not in self.variables:
            del keys[0]
        value: object = self.variables
        for key in keys:
            if isinstance(value, list) and re.fullmatch("[0-9]{1,9}", key):
                value = value[int(key)] if int(key) < len(value) else None
            else:
                value = value.get(key, value.get(key.lower())) if isinstance(value, Mapping) else None
        return value

    def text(self, value: object) -> str:
        """Returns a value as a page shows it."""
        values = value if isinstance(value, list) else [value]
        text = ", ".join(item for item in values if isinstance(item, str))
        self.origin.allowance.spend(len(text) + len(values))
        return text

    def include(self, file: Included | None, given: Mapping[str, object] | None = None) -> str:
        """Returns the Markdown of an included file, which sees this file's variables and those that it is given."""
        if file is None:
            return ""
        variables = self.variables | dict(given or {}) | {"include": given or {}, "props": given or {}}
        return self.convert(file, Scope(file.origin, self.convert, variables, self.is_template)).strip("\n")
