"""The dataset, its folds, and scaling and PCA fitted to each."""
