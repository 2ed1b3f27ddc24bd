"""`underpaint ui`: a local page over the API. The server only relays; `jobs` run in `worker` processes."""
