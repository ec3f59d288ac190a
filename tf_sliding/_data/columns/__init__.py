"""From pandas, Polars, Arrow and NumPy to plain columns."""
