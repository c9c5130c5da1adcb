"""Each figure's title, its caption and the tables that it is drawn from."""

CAPTIONS: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "scree": (
        "Variance by component",
        "Bars give each component's share of the variance. The line is the share that the first "
        "k components keep together.",
        ("spectrum",),
    ),
    "curves": (
        "Error, shrinkage and accuracy at each k",
        "Reconstruction error is the mean squared distance of a row from its reconstruction. "
        "Shrinkage is how much the distance between two rows falls, averaged over pairs. Accuracy "
        "is cross-validated; bands are 1.96 standard errors.",
        ("spectrum", "shrinkage", "accuracy"),
    ),
    "error_shrinkage": (
        "Error against shrinkage",
        "One point for each k below the rank. The mean loss of squared distance is exactly "
        "2N/(N−1) times the error, so the two fall together on any data, even on noise.",
        ("spectrum", "shrinkage", "correlations"),
    ),
    "accuracy_correlations": (
        "Accuracy against error and against shrinkage",
        "One point for each k below the rank, joined in order of k, with k = 1 on the right. "
        "Where that point stands alone, it alone can carry Pearson's r.",
        ("spectrum", "shrinkage", "accuracy", "correlations"),
    ),
    "neighbors": (
        "How well neighbourhoods survive",
        "Recall is the share of a row's nearest neighbours that the projection finds. "
        "Trustworthiness falls when far rows become neighbours, and continuity when neighbours "
        "move far away.",
        ("neighbors",),
    ),
    "class_shrinkage": (
        "Shrinkage within and between classes",
        "The mean share of distance that is lost, for pairs of one class and of two. Where pairs "
        "within a class shrink more, truncation draws each class together.",
        ("shrinkage",),
    ),
    "methods": (
        "PCA beside its alternatives",
        "Each projection is fitted inside the folds, and measured on held-out rows with "
        "5-nearest-neighbour accuracy and a seeded sample of pairs. Whitening and Fisher's "
        "projection rescale their axes, so they can lengthen distances: a ratio above 1.",
        ("methods",),
    ),
    "ppca": (
        "Probabilistic PCA on held-out rows",
        "The mean log-likelihood of held-out rows under probabilistic PCA with k components. The "
        "ring marks the highest. Values far below the rest are cut off.",
        ("ppca",),
    ),
    "collapse": (
        "A pair that collapses and a pair that shrinks",
        "The paper's Figure 1, from real rows. Each pair is drawn in the plane of its kept and its "
        "discarded difference. Truncation drops both rows onto the horizontal axis. Left: the pair "
        "that keeps the least of its distance. Right: a sampled pair that loses more than most.",
        ("collisions", "pairs"),
    ),
    "shepard": (
        "Distances before and after projection",
        "A Shepard diagram of a seeded sample of pairs, at the first k that keeps 90% of the "
        "variance and discards something. By Theorem 2, no point lies above the diagonal.",
        ("pairs",),
    ),
    "bound": (
        "Shrinkage against its bounds",
        "The same sample of pairs. Theorem 3 bounds shrinkage by the sum of the two rows' "
        "residuals. The distance between their residual vectors is a tighter bound.",
        ("pairs",),
    ),
    "plane": (
        "The rows in two dimensions",
        "At most 1,500 seeded rows on the first axes of PCA and of Fisher's projection. Both are "
        "fitted to all rows here, which flatters Fisher's. With two classes it has one axis.",
        ("plane",),
    ),
    "column_correlations": (
        "Correlations before and after PCA",
        "Pearson's r between the columns that weigh most in the first components, and between "
        "the first components themselves; at most 20 of each.",
        ("column_correlations",),
    ),
    "loadings": (
        "What the first components are made of",
        "Loadings of the columns that weigh most, at most 20. Each component's largest loading is "
        "made positive.",
        ("loadings",),
    ),
    "error_shrinkage_across": (
        "Error against shrinkage, across datasets",
        "Pearson's r along k for each dataset. The dashed line is the same correlation on Gaussian "
        "noise. Controls stand below the rule.",
        ("summary",),
    ),
    "forest_error": (
        "Error against accuracy, across datasets",
        "Pearson's r along k, with its 95% interval from resampling held-out rows. A filled point "
        "is strong: its whole interval lies in a shaded band, beyond ±0.7. Negative r means that "
        "accuracy falls as error grows. Controls stand below the rule.",
        ("correlations",),
    ),
    "forest_shrinkage": (
        "Shrinkage against accuracy, across datasets",
        "Pearson's r along k between mean shrinkage and accuracy, with its 95% interval. A filled "
        "point is strong: its whole interval lies beyond ±0.7. Controls stand below the rule.",
        ("correlations",),
    ),
    "losses": (
        "Accuracy lost at 95% of the variance",
        "One point for each dataset and classifier, at the first k that keeps 95% of the variance. "
        "The class gap is relative shrinkage between classes less that within them.",
        ("losses",),
    ),
}
