"""Writing views, standard tables, vectors and Kaldi lists to files."""
