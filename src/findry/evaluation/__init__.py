"""Which pipeline is better? An experiment runs each on judged queries, and tests the difference."""
