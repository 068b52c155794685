"""Which file supplied which rows, so that one file can be taken back and leave what the others say."""
