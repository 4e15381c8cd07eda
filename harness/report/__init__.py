"""Views of a finished run: the terminal, the figures and the HTML page."""
