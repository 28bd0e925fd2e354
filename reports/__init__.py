"""Parameterized notebooks that papermill runs, and the page they are shown in."""
