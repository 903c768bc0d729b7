"""The window. `application.run` opens it; `jobs/` is the part that runs in child processes, without Qt."""
