"""A search that keeps a paper's numbers whole. Sphinx's own splits "4.6" and drops the digits."""

import re

from sphinx.search.en import SearchEnglish


class SearchWithNumbers(SearchEnglish):
    js_splitter_code = r"""
var splitQuery = (query) => query.match(/\d+(?:\.\d+)+|[\p{Letter}\p{Number}_]+/gu) ?? [];

// A page whose own title holds the query comes before one that has it in a heading.
Scorer.score = ([page, , , , score]) => {
  const query = new URLSearchParams(location.search).get("q")?.trim().toLowerCase();
  const title = Search._index.titles[Search._index.docnames.indexOf(page)];
  return title.toLowerCase().includes(query) ? score + Scorer.title : score;
};
"""

    def split(self, input: str) -> list[str]:
        return re.findall(r"\d+(?:\.\d+)+|\w+", input)
