"""The tools that build the book. CONTRIBUTING.md says how they fit together."""
