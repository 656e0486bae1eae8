"""The contents of the report: analyses turned into titled tables and figures."""
