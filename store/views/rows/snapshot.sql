/*
about = "One row that describes this file. Poll `generation` to notice a new one."
order = ["generation"]

[columns]
generation = "int!: Goes up by one with each publication."
published_at = "time!: When this file was published, in UTC."
schema_version = "text!: The store's format version."
revision = "int!: The last transaction that this file holds."
*/
SELECT * FROM derived.state
