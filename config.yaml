# The default study. It needs no network. Every key but `datasets` has a default, and a dataset
# may override any setting below. A misspelt key stops the run, with a suggestion.

datasets:
  # scikit-learn's copies of four UCI datasets.
  - {name: iris, bundled: iris}
  - {name: wine, bundled: wine}
  - {name: breast_cancer, bundled: breast_cancer}
  - {name: digits, bundled: digits}
  # Controls with known answers. They are shown, but never pooled with real data.
  - {name: isotropic, control: isotropic}
  - {name: low_rank, control: low_rank}
  - {name: hidden_signal, control: hidden_signal}
  # Your own:
  # - {name: dry_bean, uci: 602}
  # - {name: plants, path: data/plants.csv, target: species, drop: [site]}
  # - {name: vectors, path: data/vectors.npy, metric: cosine, scalings: [raw]}

# `raw` is the paper's covariance PCA. `standardized` suits columns in different units.
scalings: [raw, standardized]

# These three cost one pass for all k. logistic, svm and random_forest are refitted for each k.
classifiers: [knn, lda, naive_bayes]

# More repeats smooth the accuracy curves of small datasets.
cv: {folds: 5, repeats: 3}

# Use the number of neighbours that your search returns.
neighbors: 10

# The recommended k loses at most one point of accuracy, keeps 90% of neighbours, or shrinks 95%
# of distances by under 5%.
goals: {accuracy: 0.01, recall: 0.9, shrinkage: 0.05}

seed: 0
