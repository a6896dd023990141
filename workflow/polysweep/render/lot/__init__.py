"""The table, figures, summary and page of a lot: a study of many curves."""
