"""What is particular to each task in checking and storing its trials and answers."""
