"""The bootstrap and held-out evaluation."""
