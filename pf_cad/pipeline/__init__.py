"""The steps of a job: detect the format, read, arrange, georeference and write."""
