"""Words for a failed selection: what came nearest, and what it lacked."""
