"""What any package may need: errors, limits, progress, hashes, downloads and lines of text."""
