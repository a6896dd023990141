"""Tables, figures and the report, from what the fit step wrote. Nothing here fits."""
