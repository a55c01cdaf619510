"""What a run's figures mean: statistics, pages, comparisons and training data."""
