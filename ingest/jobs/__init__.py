"""Running an audio job over a corpus: its spans, the workers, and the record of what failed."""
