"""Who trains, who tunes and who is scored: loading a corpus, splitting it and auditing the splits."""
