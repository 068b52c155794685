"""Running a study in listeners' browsers: its protocol, the public server, and the page that it serves."""
