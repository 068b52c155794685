"""Making a study's trials from stored corpora, and exporting them as a ready experiment."""
