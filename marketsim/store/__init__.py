"""Run folders, manifests and the files of a study."""
