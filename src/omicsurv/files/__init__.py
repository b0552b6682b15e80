"""Readers of users' files, and the model file."""
