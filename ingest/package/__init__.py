"""Loading a data package."""
