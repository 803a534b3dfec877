"""What Sphinx's extensions write on the site: citations, the bibliography and the reference."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import pybtex.database
from pybtex.richtext import Text
from pybtex.style.formatting.plain import Style

from booktools import contents

CITED = re.compile(r"(?:\{(.*?)\})?(?P<key>[^{}]+)(?:\{(.*)\})?")  # {see}key{Theorem 2}
AUTODOC = re.compile(r"^\.\. auto\w+:: ([\w.]+)\n((?: +:.*\n)*)", re.MULTILINE)


_parse = cache(pybtex.database.parse_file)


def _works() -> Any:
    return _parse(contents.ROOT / "book" / "references.bib")


def citation(keys: str, page: str, in_brackets: bool) -> str:
    """Return citations by author and year, each with a link to its cell of the `page`."""

    def cite(item: str) -> str:
        parts = CITED.fullmatch(item)
        if not parts or parts["key"] not in _works().entries:  # the site's build reports it
            return item
        before, key, after = parts.groups()
        work = _works().entries[key]
        people = work.persons.get("author", [])
        names = [str(Text.from_latex(" ".join(p.prelast_names + p.last_names))) for p in people]
        authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        year = ", ".join(filter(None, [work.fields.get("year"), after]))
        text = f"{authors}, {year}" if in_brackets else f"{authors} ({year})"
        return f"{before or ''} [{text}]({page}#cell-id={key})".strip()

    text = "; ".join(cite(item.strip()) for item in re.split(r",(?![^{]*\})", keys))
    return f"({text})" if in_brackets else text


def bibliography() -> dict[str, str]:
    """Return each work's entry, by its key."""
    entries = Style().format_bibliography(_works())
    return {entry.key: entry.text.render_as("text") for entry in entries}


def _signature(function: Any) -> str:
    """Return the arguments without their types, and with a default function by its name."""
    if not callable(function):
        return ""
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"<function (\w+) at \w+>", r"\1", text)


def _docstring(documented: Any) -> Iterator[str]:
    def escaped(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == "`" else "\\" + match[0]

    for paragraph in (inspect.getdoc(documented) or "").split("\n\n"):
        is_example = paragraph.startswith(">>>")
        yield (
            f"```python\n{paragraph}\n```"
            if is_example
            else re.sub(r"`[^`]*`|[*_<$]", escaped, paragraph)
        )


def reference(directives: str) -> str:
    """Return the signatures and docstrings that a list of autodoc's directives asks for."""
    parts = []
    for path, options in AUTODOC.findall(directives):
        found, name = pkgutil.resolve_name(path), path.replace("mfbook_lib", "mf")
        parts += [f"### `{name}`", f"`{name}{_signature(found)}`", *_docstring(found)]
        owners = found.__mro__ if ":inherited-members:" in options else [found]
        members = {key: value for owner in owners for key, value in vars(owner).items()}
        for key, member in members.items() if ":members:" in options else ():
            kinds = classmethod, property, cached_property
            is_code = inspect.isfunction(member) or isinstance(member, kinds)
            if is_code and member.__doc__ and not key.startswith("_"):
                heading = f"**`{found.__name__}.{key}{_signature(getattr(found, key))}`**"
                parts += [heading, *_docstring(getattr(found, key))]
    return "\n\n".join(parts)
