"""Each figure's title, how to read it and the tables that it is drawn from.

A caption holds for any data. What a figure shows of one dataset is said on that dataset's page.
"""

from collections.abc import Mapping
from typing import NamedTuple


class Caption(NamedTuple):
    title: str
    text: str
    tables: tuple[str, ...]
    default: bool = False  # drawn unasked, and shown on the page


DATASET_CAPTIONS = {
    "answer": Caption(
        "The answer on its curve",
        "The measure that the answer serves, at each k. Any band is a 95% interval.",
        ("choices",),
        default=True,
    ),
    "biplot": Caption(
        "The rows and the columns on two components",
        "A biplot. Points are rows, at most 1,500 of them. An arrow points to where its column is "
        "high, and arrows that lie close together are columns that rise together. At most the "
        "eight longest are drawn.",
        ("plane", "loadings", "spectrum"),
        default=True,
    ),
    "loading_lines": Caption(
        "Loadings along the spectrum",
        "Above, each column's weight, or loading, in the first components. Below, the share of its "
        "variance that the answer keeps.",
        ("loading_lines", "columns"),
        default=True,
    ),
    "top_loadings": Caption(
        "What weighs most in each component",
        "The five largest weights, or loadings, at each end of the first components.",
        ("top_loadings",),
        default=True,
    ),
    "scree": Caption(
        "Variance by component",
        "Bars give each component's share of the variance. The line is the share that the first "
        "k components keep together.",
        ("spectrum",),
        default=True,
    ),
    "label_variance": Caption(
        "Which components carry the target",
        "Above, each component's share of the columns' variance, by which PCA orders them. Below, "
        "the share of the target's variance that it explains.",
        ("spectrum",),
        default=True,
    ),
    "curves": Caption(
        "The costs at each k",
        "Reconstruction error is the mean squared distance of a row from its reconstruction. "
        "Shrinkage is how much the distance between two rows falls, averaged over pairs.",
        ("spectrum", "shrinkage"),
        default=True,
    ),
    "frontier": Caption(
        "Recall against bytes",
        "Each line stores the first k components in one precision, for growing k. A star stores "
        "every dimension, with no PCA. Each shows the best layout that was tried at its size.",
        ("search",),
        default=True,
    ),
    "error_shrinkage": Caption(
        "Error against shrinkage",
        "One point for each k below the rank. Both can only fall as k grows, so they correlate on "
        "any data, even on noise.",
        ("spectrum", "shrinkage", "correlations"),
        default=True,
    ),
    "accuracy_correlations": Caption(
        "Accuracy against error and shrinkage",
        "One point for each scored k below the rank, joined in order, with k = 1 on the right.",
        ("spectrum", "shrinkage", "accuracy"),
    ),
    "neighbors": Caption(
        "How well neighbourhoods survive",
        "Recall is the share of the true nearest neighbours that a search of the projection finds.",
        ("neighbors",),
    ),
    "class_shrinkage": Caption(
        "Shrinkage within and between classes",
        "The mean share of distance that is lost, for pairs of one class and of two.",
        ("shrinkage",),
    ),
    "methods": Caption(
        "PCA beside its alternatives",
        "Each projection is fitted inside the folds, and measured on held-out rows. One that "
        "rescales its axes can lengthen distances: a ratio above 1.",
        ("methods",),
    ),
    "ppca": Caption(
        "Probabilistic PCA on held-out rows",
        "The mean log-likelihood of held-out rows under probabilistic PCA with k components. Any "
        "values far below the rest are cut off.",
        ("ppca",),
    ),
    "collapse": Caption(
        "What truncation does to two pairs",
        "Each pair is drawn in the plane of its kept and its discarded difference, and truncation "
        "drops both rows onto the horizontal axis. Left: the pair found that keeps the least of "
        "its distance. Right: a sampled pair at the 90th percentile of shrinkage.",
        ("collisions", "pairs"),
    ),
    "shepard": Caption(
        "Distances before and after projection",
        "A Shepard diagram of a seeded sample of pairs. A projection lengthens no distance "
        "(Theorem 2), so no point can lie above the diagonal.",
        ("pairs",),
    ),
    "bound": Caption(
        "Shrinkage against its bounds",
        "The same sample of pairs. Theorem 3 bounds shrinkage by the sum of the two rows' "
        "residuals. The distance between their residual vectors is a tighter bound.",
        ("pairs",),
    ),
    "plane": Caption(
        "The rows on the first axes",
        "Every row, or a seeded sample of a large table, on the first axes of the projection.",
        ("plane",),
    ),
    "column_correlations": Caption(
        "Correlations before and after PCA",
        "Pearson's r between the columns that weigh most in the first components, and between "
        "the first components themselves; at most 20 of each.",
        ("column_correlations",),
    ),
    "loadings": Caption(
        "What the first components are made of",
        "Loadings of the columns that weigh most, at most 20. Each component's largest loading is "
        "made positive.",
        ("loadings",),
    ),
}
STUDY_CAPTIONS = {
    "error_shrinkage_across": Caption(
        "Error against shrinkage, across datasets",
        "Pearson's r along k for each dataset. The dashed line is the same correlation on Gaussian "
        "noise. Any controls stand last, below a rule.",
        ("correlations",),
        default=True,
    ),
    "forest_error": Caption(
        "Error against accuracy, across datasets",
        "Pearson's r along k, with its 95% interval. A filled point is strong: its whole interval "
        "lies in a shaded band. Negative r means that accuracy falls as error grows. Any controls "
        "stand last, below a rule.",
        ("correlations",),
        default=True,
    ),
    "forest_shrinkage": Caption(
        "Shrinkage against accuracy, across datasets",
        "Pearson's r along k between mean shrinkage and accuracy, with its 95% interval. A filled "
        "point is strong: its whole interval lies in a shaded band.",
        ("correlations",),
    ),
    "baselines": Caption(
        "The error beside two null baselines",
        "Small points are datasets, and large ones their medians. One baseline puts plain 1/k in "
        "place of the error. The other sets PCA's error against the same model's accuracy on "
        "random axes. Neither knows what PCA does to the labels.",
        ("correlations",),
    ),
    "losses": Caption(
        "What 95% of the variance loses, against four predictors",
        "One point for each dataset and model, at the first k that keeps 95% of the variance, if "
        "that k drops a component. The vertical axis stretches small losses.",
        ("losses_by_level",),
        default=True,
    ),
    "predictors": Caption(
        "What predicts the loss, across datasets",
        "Spearman's correlation across datasets between each predictor and the score that is lost. "
        "The 95% intervals hold for all the comparisons at once.",
        ("predictors",),
        default=True,
    ),
}
CAPTIONS = DATASET_CAPTIONS | STUDY_CAPTIONS


def drawn_by_default(captions: Mapping[str, Caption]) -> list[str]:
    return [name for name, caption in captions.items() if caption.default]


def drawn_on_request(captions: Mapping[str, Caption]) -> list[str]:
    return [name for name, caption in captions.items() if not caption.default]
