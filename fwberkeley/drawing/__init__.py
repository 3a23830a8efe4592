"""Pictures of trees, as SVG, HTML and LaTeX."""
