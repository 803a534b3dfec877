"""The library beside its peers, at equal accuracy. docs/speed.md has the method and the results."""
