"""The paper and the slides, and what generates their figures, tables and numbers."""
