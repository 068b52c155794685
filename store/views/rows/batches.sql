/*
about = "The runs of writing commands. Their arguments stay in the system of record, since they hold paths."
node = "Batch"
keys = ["batch", "command"]

[columns]
batch = "int!: The batch's number."
command = "text!: The command."
version = "text!: The version of earwitness that ran it."
started_at = "time!: When it started, in UTC."
undone_at = "time: When it was undone, in UTC."
*/
SELECT id AS batch, command, version, left(started_at, 19) AS started_at, left(undone_at, 19) AS undone_at
FROM raw.batch
