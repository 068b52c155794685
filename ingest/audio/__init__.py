"""Audio files: decoding them, scanning a corpus for them, and finding an utterance's span in them."""
