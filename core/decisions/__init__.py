"""From a study to decisions: priorities, surfaces and robustness."""
