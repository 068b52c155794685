"""Removing a listener or speaker who has withdrawn consent."""
