"""Named physical quantities, shared by labels, readouts, graphs, tables and formulas."""
