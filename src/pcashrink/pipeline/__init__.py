"""What the workflow needs around the mathematics: config, files, fingerprints, logs."""
