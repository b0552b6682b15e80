"""Accelerated failure time models: log T = intercept + x·coef + error."""
