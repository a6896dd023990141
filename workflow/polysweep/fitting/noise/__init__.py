"""How the rows scatter about a curve, and how sure that leaves the curve."""
