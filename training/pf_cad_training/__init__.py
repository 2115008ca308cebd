"""Plan generation, training and evaluation. Nothing else in pfcad imports this package."""
