"""Pictures of trees, and the templates of every page."""
