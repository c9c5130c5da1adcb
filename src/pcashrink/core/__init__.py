"""One analysis: the data, the folds and each fitted projection."""
