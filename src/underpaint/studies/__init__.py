"""Each paper's tables, ours beside theirs. `bench --paper NAME` runs the `STUDY` of a module here."""
