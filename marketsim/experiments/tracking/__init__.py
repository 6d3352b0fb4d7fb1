"""MLflow as an index of `results/`: one experiment for each study, one run for each cell and seed."""
