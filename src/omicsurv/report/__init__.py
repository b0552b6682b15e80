"""The self-contained report.html that the commands write."""
