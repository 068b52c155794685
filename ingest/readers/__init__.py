"""Readers turn researchers' files into frames with the standard column names. None touches the store."""
