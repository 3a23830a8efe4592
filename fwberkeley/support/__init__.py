"""What any part may need: errors, limits, progress, threads, reading, and the one way to write outputs."""
