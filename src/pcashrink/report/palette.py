"""One colour for one thing, in figures and on pages. Models bring their own from the catalog."""

from pcashrink.config.catalog import MODELS

INK, GREY, PALE = "#222222", "#777777", "#88CCEE"
# Okabe and Ito's palette, with Paul Tol's muted colours where it runs out.
COLOURS = {
    "reconstruction_error": "#0072B2",
    "relative_error": "#0072B2",
    "variance": "#0072B2",
    "shrinkage": "#D55E00",
    "mean_shrinkage": "#D55E00",
    "mean_relative_shrinkage": "#D55E00",
    "signal": "#AA4499",
    "recall": "#332288",
    "recall_lost": "#332288",
    "trustworthiness": PALE,
    "continuity": "#E69F00",
    "renormalized": "#44AA99",
    "label_variance_lost": "#117733",
    "pca": "#332288",
    "whitened": "#44AA99",
    "fisher": "#882255",
    "random": "#888888",
    "float32": "#332288",
    "float16": "#56B4E9",
    "int8": "#009E73",
    "int4": "#E69F00",
    "int2": "#D55E00",
    "int1": "#117733",
    "binary": "#CC79A7",
    "pq": "#D55E00",
    "rabitq": "#117733",
} | {name: model.colour for name, model in MODELS.items()}
CLASS_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")


def colour_of(name: str) -> str:
    """A caller's own model has none in the catalog."""
    return COLOURS.get(name, INK)
