"""Find, mark and splice the phrases built on function words. Pure functions on trees."""
