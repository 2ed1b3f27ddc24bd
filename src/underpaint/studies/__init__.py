"""Each paper's tables and ablations, ours beside theirs. `bench --paper NAME` runs the `STUDY` of a module here."""
