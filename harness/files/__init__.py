"""Reading and writing files: sound, arrays, tables, scores, YAML and output folders."""
