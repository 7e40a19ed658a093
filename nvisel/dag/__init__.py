"""The SelectionDAG: nodes, construction from IR, legalisation and combines."""
