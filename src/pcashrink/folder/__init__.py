"""A results folder: its files' formats, and the manifests that say which are ours and current."""
