"""Jobs that write: readers, audio, measurements, embedding and scoring."""
