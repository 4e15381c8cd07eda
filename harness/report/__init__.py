"""Views of a finished run: the terminal, the HTML page, figures, LaTeX, Markdown and CSV."""
