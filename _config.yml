title: Mean-Field Reinforcement Learning
author: The mfbook authors
copyright: "2027"
only_build_toc_files: true
# only_build_toc_files misses hidden folders, and a twin beside its chapter would be a warning.
exclude_patterns: [".*", "book/*.ipynb", "build"]

execute:
  execute_notebooks: cache # booktools.extension fills the cache
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false # booktools.pdf.layout arranges the book
  latex_documents: { targetname: mfbook.tex }

bibtex_bibfiles: [book/references.bib]

sphinx:
  extra_extensions: [sphinx_proof, sphinx_exercise, sphinx-mathjax-offline]
  local_extensions:
    booktools.extension: .
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    add_module_names: true
    toc_object_entries: false
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    default_role: literal
    bibtex_default_style: plain
    bibtex_reference_style: round_author_year
    html_context: { default_mode: auto }
    numfig_secnum_depth: 0 # one run of numbers through the book, in the PDF too
    latex_domain_indices: false
    latex_table_style: [booktabs]
    latex_elements:
      papersize: a4paper
      extraclassoptions: oneside,openany
      pxunit: 0.585bp # so that a figure of full width fills the line
      figure_align: H
      fontpkg: "" # mfbook.sty chooses the fonts
      fncychap: ""
      makeindex: ""
      printindex: ""
      sphinxsetup: >-
        hmargin=2.2cm, vmargin=2.4cm, verbatimforcewraps, pre_border-radius=0pt,
        pre_border-width=0pt, TitleColor={gray}{0}
    nb_mime_priority_overrides: [[latex, text/html, 30]]
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
