"""A proof with a title bar. That of sphinx-proof has none, so folding it breaks the page."""

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxDirective


class Proof(SphinxDirective):
    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec = {"class": directives.class_option}

    def run(self) -> list[nodes.Node]:
        title = f"Proof ({self.arguments[0]})" if self.arguments else "Proof"
        title_nodes, messages = self.state.inline_text(title, self.lineno)
        proof = nodes.admonition(classes=["mf-proof", *self.options.get("class", [])])
        proof += nodes.title(title, "", *title_nodes)
        self.state.nested_parse(self.content, self.content_offset, proof)
        return [proof, *messages]
