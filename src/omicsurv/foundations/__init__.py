"""What every model stands on: outcomes, columns, Kaplan-Meier and Cox, curves and errors."""
