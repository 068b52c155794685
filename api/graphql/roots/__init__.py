"""Root fields that are not views. Each module has a Strawberry type called `Query`."""
