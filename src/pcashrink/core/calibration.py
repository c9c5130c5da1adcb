"""Every constant that was set by trial, not derived. Run `make calibrate` after changing one."""

# Margins, in standard errors.
Z_FIXED_SEQUENCE = 2.0  # for the next k in the sequence
Z_FOR_CLASSES = 1.7  # the same for hits, which are bounded and so need less than squares
Z_FOR_SPARSE = 2.3  # for hits on capped sparse rows, whose noisy components vary with the fit
Z_AFTER_SELECTION = 3.0  # for a k that is picked by looking at the losses, which flatters it
MARGIN_OF_A_DIP = 1.2  # times that, for a fallback far below a certified k, which luck favours
Z_OVERFITTED = 1.3  # for such a k to beat all components, given another sign that those overfit
Z_AT_THE_ANSWER = 2.4  # for a 95% interval of the score, whose model and k were picked by it
Z_CHEAPEST_INDEX = 3.0  # for the recall of an index, as the cheapest is the best of many
# For any model at any k. Held out, noise scores an R² below 0, and an AUC that varies widely.
Z_BEATS_CHANCE = {"accuracy": 2.5, "balanced_accuracy": 3.0, "roc_auc": 3.2, "r2": 1.5}

# Factors on a variance. Held-out rows show only their own, and the training rows add to it.
TRAINING_VARIANCE = 1.8  # of a model's score
VARIANCE_OF_A_CLASS = 0.15  # added to that for each class from the third
MOST_COUNTED_CLASSES = 30  # further classes add nothing
FITTING_VARIANCE = 3.0  # of the share of pairs that pass, which varies with the projection too
HEAVY_TAIL = 1.5  # for R²: a unit that the sample lacks, as a multiple of its worst

# For R², what the columns' tails add to an error, by the share of their variance in one row.
TAIL_OF_A_SCORE = 1.3
TAIL_OF_A_LOSS = 3.0

# What a fit on all rows gains over a fold's, where k is near the number of rows.
HELD_OUT_SHARE = 0.2  # of a model's error rate
RECALL_GAIN = 0.6  # of the recall that is lost
SURE_OVERFIT = 0.25  # the rise of k / (N − k) from which least squares is expected to get worse

NOTICEABLE = 0.005  # of a score. However sure a smaller difference is, it is not called clear
CLASS_LOSS = 0.1  # a class is lost if it clearly loses this share of its rows, or twice the goal
LONE_COLUMN_VARIANCE = 1.1  # the most that a standardized rare level gives its own component

# Signs that accuracy would hide the loss of a class.
DOMINANT_SHARE = 2 / 3  # of the rows, in the commonest class
RARE_SHARE = 0.25  # of an even share, in the rarest
FEWEST_RANKED = 20  # rows that the rarest then needs, or its AUC would be noise

# Signs that columns share a unit, and so stay raw.
RANGE_RATIO = 4.0  # the most by which the ranges of a few such columns differ
MANY_COLUMNS = 50  # from here they may be pixels or vectors, which have some quiet columns
RANGE_RATIO_OF_MANY = 30.0  # the most by which their widest range exceeds the lower quartile
FEWEST_CHANNELS = 10  # from here they may be a spectrum
SMOOTHNESS = 0.8  # the least covariance of a spectrum's adjacent columns, over their variance

STRETCHES = 20  # of a series. A model trains on none that touches its held-out rows

# Signs of rows that are not independent.
Z_DEPENDENCE = 4.0  # standard errors, for each sign
SERIES_COLUMNS = 0.25  # the share of a farther row's difference that the next row lacks
SERIES_WITHOUT_TARGET = 0.5  # the same where no target bears it out
MOST_UNSORTED = 0.03  # of the steps of a column that the rows are sorted by
SERIES_TARGET = 0.1  # the first, for the target
COPY_GAP = 3.0  # how many times as far as a row's copies the next row lies
FEWEST_COPIED = 0.1  # the share of rows that must have such a gap
COPY_DISAGREEMENT = 0.25  # of targets before the gap, as a share of that beyond it
NEAREST_DISAGREEMENT = 0.45  # without a gap: with the nearest row, as a share of the expected
COPY_NEARNESS = 0.6  # and the most distance to the nearest row, over that to the 16th
COPY_REACH = 2.5  # and the largest size of a group, in distances to the nearest row
SYNTHETIC_ANGLES = (1e-6, 1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2)  # bends that rounding may leave
ROUNDING_ALLOWANCE = 20.0  # the most, as a multiple of the bend at the usual nearest row
FEWEST_SYNTHETIC = 0.15  # the share of a class that must lie on straight paths
SYNTHETIC_CONTRAST = 20.0  # and how many times that of another class

# The aim `signal`.
PLATEAU = 0.01  # of the best score: a k that loses no more does as well
Z_SIGNAL = 3.5  # standard errors, for columns to predict others at the best of many k
LEAST_SIGNAL = 0.0002  # of R², as well, which noise stays below however many rows it has
GENES_MARGIN = 0.05  # of the held-out genes' best score: a k that loses more is ruled out
