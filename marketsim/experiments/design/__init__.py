"""From design files and overrides to validated studies."""
