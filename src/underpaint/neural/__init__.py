"""What every network here shares: weights files, models from the hub, and the device to run on."""
