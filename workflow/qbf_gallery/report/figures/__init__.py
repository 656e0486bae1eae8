"""Drawing. Only `saving` imports matplotlib, so a report without figures never loads it."""
