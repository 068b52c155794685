def publish(database, path, inserted, *, rebuild=False):
    return None
