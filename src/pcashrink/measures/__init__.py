"""What an analysis can measure. Each is one small piece over `core`."""
