"""The steps from a dataset to its answer, one module each. They open no file."""
