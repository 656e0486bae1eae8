"""What each kind of track asks of the store, and the rows that it makes of it."""
