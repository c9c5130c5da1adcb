"""What a study finds: correlations along k, verdicts, and what predicts the score lost."""
