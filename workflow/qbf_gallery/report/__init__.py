"""The static report: pages, tables and figures."""
