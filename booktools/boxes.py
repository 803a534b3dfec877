"""The boxes that the book adds to those of sphinx-proof, and an anchor for a table's row."""

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxDirective, SphinxRole

# sphinx-proof's own proof has no title bar, so it cannot be folded.
TITLES = {"prf:proof": "Proof", "in-words": "In words", "in-the-paper": "In the paper"}


class Box(SphinxDirective):
    """A box with no number. One about the papers starts folded, since a student can skip it."""

    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec = {"class": directives.class_option, "label": directives.unchanged}

    def run(self) -> list[nodes.Node]:
        title = TITLES[self.name] + (f" ({self.arguments[0]})" if self.arguments else "")
        title_nodes, messages = self.state.inline_text(title, self.lineno)
        classes = [f"mf-{self.name.removeprefix('prf:')}", *self.options.get("class", [])]
        box = nodes.admonition(classes=classes + ["dropdown"] * (self.name == "in-the-paper"))
        box += nodes.title(title, "", *title_nodes)
        self.state.nested_parse(self.content, self.content_offset, box)
        if "label" in self.options:
            self.options["name"] = self.options["label"]
            self.add_name(box)
        return [box, *messages]


class Row(SphinxRole):
    """{row}`row-name` marks its place, for a link {ref}`text <row-name>`."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        target = nodes.target(names=[self.text])
        self.inliner.document.note_explicit_target(target)
        return [target], []
