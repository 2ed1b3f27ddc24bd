"""From a secret to coded bits: packing, sealing, error correction and keyed streams."""
