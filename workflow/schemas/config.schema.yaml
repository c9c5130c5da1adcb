$schema: https://json-schema.org/draft/2020-12/schema
description: A study is a list of `datasets`, and settings that each dataset may override.
type: object
additionalProperties: false
required: [datasets]

$defs:
  settings: &settings
    scalings:
      description: Which PCA to run. `raw` only centres, as the paper does; `standardized` also divides each column by its standard deviation.
      type: array
      items: {enum: [raw, standardized]}
      minItems: 1
      uniqueItems: true
      default: [raw, standardized]
    classifiers:
      description: "`knn`, `lda` and `naive_bayes` are scored at every k. `logistic`, `svm` and `random_forest` are refitted on a grid of k, and are much slower."
      type: array
      items: {enum: [knn, lda, naive_bayes, logistic, svm, random_forest]}
      minItems: 1
      uniqueItems: true
      default: [knn, lda, naive_bayes]
    cv:
      description: Stratified cross-validation.
      type: object
      additionalProperties: false
      properties:
        folds: {description: Folds in each repeat., type: integer, minimum: 2, maximum: 1000, default: 5}
        repeats: {description: "Repeats, each shuffled anew.", type: integer, minimum: 1, maximum: 100, default: 3}
    neighbors:
      description: The size of a neighbourhood for recall, trustworthiness and continuity.
      type: integer
      minimum: 1
      maximum: 1000
      default: 10
    metric:
      description: "How neighbours are searched: `euclidean`, `cosine` or `dot`. It also decides the projection."
      enum: [euclidean, cosine, dot]
      default: euclidean
    goals:
      description: Thresholds for the choice of k.
      type: object
      additionalProperties: false
      properties:
        accuracy: {description: "The accuracy that may be lost, as a share: 0.01 is one point.", type: number, minimum: 0, exclusiveMaximum: 1, default: 0.01}
        recall: {description: The share of neighbours that must survive., type: number, exclusiveMinimum: 0, maximum: 1, default: 0.9}
        shrinkage: {description: 95% of pairs must shrink by less than this share., type: number, exclusiveMinimum: 0, maximum: 1, default: 0.05}
    exact:
      description: Visit every pair and score every row in the shrinkage, neighbour and accuracy tables, even beyond the work limit.
      type: boolean
      default: false
    shards:
      description: Split shrinkage, neighbours and cross-validation into this many jobs each. The result is the same.
      type: integer
      minimum: 1
      maximum: 10000
      default: 1
    seed:
      description: Seeds the folds, every sample and the controls.
      type: integer
      minimum: 0
      maximum: 4294967295
      default: 0
    uci_url:
      description: The UCI repository or a mirror, as an http or https address without a password.
      type: string
      pattern: '^https?://[^@\s{}''"]+$'
      default: https://archive.ics.uci.edu

properties:
  <<: *settings
  datasets:
    description: The datasets, as a list. Each has a `name` and one source.
    type: array
    minItems: 1
    items:
      description: "A dataset, such as {name: wine, bundled: wine}."
      type: object
      additionalProperties: false
      required: [name]
      properties:
        <<: *settings
        name:
          description: Names the results folder. Up to 80 letters, digits, `_`, `-` and `.`, with no `-` or `.` first.
          type: string
          pattern: '^\w[\w.-]{0,79}$(?!\n)'
        bundled:
          description: "Source: scikit-learn's copy of `iris`, `wine`, `breast_cancer` or `digits`."
          enum: [iris, wine, breast_cancer, digits]
        control:
          description: "Source: generated data with a known answer: `isotropic`, `low_rank` or `hidden_signal`."
          enum: [isotropic, low_rank, hidden_signal]
        uci: {description: "Source: the id of a UCI dataset.", type: integer, minimum: 1}
        path: {description: "Source: a file, relative to the working folder.", type: string, minLength: 1}
        sha256:
          description: The 64 hexadecimal digits that the file or the download must have.
          type: string
          pattern: "^[0-9a-fA-F]{64}$"
        target: {description: "The column of class labels. Without one, only the geometry is measured.", type: string, minLength: 1}
        target_is:
          description: "`classes` or `continuous`, where the guess is wrong."
          enum: [auto, classes, continuous]
          default: auto
        labels: {description: "A file of labels: `.npy`, one label a line, or a table with the column `target`.", type: string, minLength: 1}
        groups: {description: "A column, such as a subject, whose rows stay in one fold.", type: string, minLength: 1}
        drop: {description: A list of columns to leave out., type: array, items: {type: string}, default: []}
        keep: {description: A list of columns to keep although they look like identifiers., type: array, items: {type: string}, default: []}
        relabel:
          description: "Old label to new label, such as `{setosa: Setosa}`."
          type: object
          additionalProperties: {description: Put a label such as no or true in quotes., type: string, minLength: 1}
          default: {}
        categorical:
          description: "`onehot` encodes categorical columns, and `drop` leaves them out."
          enum: [onehot, drop]
          default: onehot
        level_case:
          description: "`merge` or `keep` the levels of a category that differ only by letter case. `ask` stops at them."
          enum: [ask, merge, keep]
          default: ask
        missing:
          description: "`auto` drops incomplete rows, up to a fifth of all; `drop` drops any number; `median` imputes inside each training fold."
          enum: [auto, drop, median]
          default: auto
        transpose: {description: The samples are in columns., type: boolean, default: false}
        sheet: {description: "A workbook's sheet, by name or by number from 1.", type: [string, integer]}
        encoding: {description: "Of a text file, such as `cp1252` or `utf-16`.", type: string, default: utf-8}
        separator:
          description: A comma, a semicolon, a vertical bar, `tab` or `whitespace`, where the guess is wrong.
          enum: [",", ";", "|", tab, whitespace]
        decimal: {description: "The decimal mark, a point or a comma, where the file does not show it.", enum: [".", ","]}
        header: {description: "`true`, `false` or the header's line number, where the guess is wrong.", type: [boolean, integer], minimum: 1}
